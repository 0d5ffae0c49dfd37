/* secrets.c - key stores, the names in certificates, and passwords as ZooKeeper holds them. */
#include "fuzz.h"
#include "secrets/password_encoding.h"
#include "secrets/store_formats.h"
#include "secrets/tls_names.h"
#include "tls/distinguished_name.h"

#define PASSWORD "store-secret"

static void expect_usable(const KeyStore *store)
{
    FOR_EACH (entry, store->keys)
        INVARIANT(X509_check_private_key(sk_X509_value(entry->chain, 0), entry->key) == 1);
    g_free(key_store_trusted_pem(store));
    if (store->keys.count > 0) {
        g_free(key_store_key_pem(store));
        g_free(key_store_chain_pem(store));
    }
}

typedef bool StoreReader(const StoreReading *reading, Bytes file, GError **error);

/* Goes around key_store_load(), which spends milliseconds on loading ciphers. Without a password for the store, its
 * checksum is not looked at. */
static void read_store(StoreReader *read, Bytes input)
{
    uint8_t flags = take_byte(&input);
    g_autoptr(KeyStore) store = g_new0(KeyStore, 1);
    store->trusted = sk_X509_new_null();
    StoreReading reading = {store, flags & 1 ? PASSWORD : NULL, flags & 2 ? PASSWORD : NULL, flags & 4};
    if (SUCCEEDS(read(&reading, input, error)))
        expect_usable(store);
    ERR_clear_error();
}

static void jks(Arena *arena G_GNUC_UNUSED, Bytes input)
{
    read_store(jks_read, input);
}

static void pkcs12(Arena *arena G_GNUC_UNUSED, Bytes input)
{
    read_store(pkcs12_read, input);
}

static bool read_pem_file(const StoreReading *reading, Bytes file, GError **error)
{
    g_autofree char *text = g_strndup((const char *)file.data, file.size);
    return pem_read(reading, text, text, error);
}

static void pem(Arena *arena G_GNUC_UNUSED, Bytes input)
{
    read_store(read_pem_file, input);
}

static void distinguished_name(Arena *arena G_GNUC_UNUSED, Bytes input)
{
    X509_NAME *name = d2i_X509_NAME(NULL, &input.data, (long)input.size);
    g_autofree char *text = name ? distinguished_name_format(name) : NULL;
    INVARIANT(!name || g_utf8_validate(text, -1, NULL));
    X509_NAME_free(name);
    ERR_clear_error();
}

static void algorithm_names(Arena *arena, Bytes input)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_method());
    const char *protocols = take_text(arena, &input);
    if (SUCCEEDS(tls_choose_algorithms(context, protocols, take_text(arena, &input), error)))
        INVARIANT(sk_SSL_CIPHER_num(SSL_CTX_get_ciphers(context)) > 0);
}

static void encoded_password(Arena *arena, Bytes input)
{
    const char *password;
    if (SUCCEEDS(password = password_decode(arena, PASSWORD, take_text(arena, &input), error)))
        INVARIANT(g_utf8_validate(password, -1, NULL));
}

static void password_recipe(Arena *arena, Bytes input)
{
    PasswordRecipe recipe = {.key_bits = take_byte(&input) * 8L, .iterations = 1};
    recipe.key_factory = take_text(arena, &input);
    recipe.cipher = take_text(arena, &input);
    g_autofree char *password = g_utf8_make_valid(take_text(arena, &input), -1);
    const char *encoded;
    if (SUCCEEDS(encoded = password_encode(arena, PASSWORD, recipe, password, error)))
        INVARIANT(g_strcmp0(password_decode(arena, PASSWORD, encoded, NULL), password) == 0);
}

Parser *const secret_parsers[] = {
    jks, pkcs12, pem, distinguished_name, algorithm_names, encoded_password, password_recipe, NULL,
};
