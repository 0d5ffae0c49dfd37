#include "secrets/key_store.h"

#include <errno.h>
#include <openssl/pem.h>
#include <openssl/provider.h>

#include "base/error.h"
#include "secrets/jvm_options.h"
#include "secrets/store_formats.h"

#define CONVERT_IT "Convert it with keytool -importkeystore -deststoretype PKCS12."

typedef enum { FORMAT_UNKNOWN, FORMAT_JKS, FORMAT_JCEKS, FORMAT_PKCS12, FORMAT_PEM } Format;

/* NUL-terminated, for the sake of PEM. NULL on error. */
static GString *read_file(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    GString *content = g_string_new(NULL);
    char piece[4096];
    while (file && !feof(file) && !ferror(file) && content->len <= KEY_STORE_MAX_FILE_BYTES)
        g_string_append_len(content, piece, (gssize)fread(piece, 1, sizeof piece, file));
    int failure = !file || ferror(file) ? errno : content->len > KEY_STORE_MAX_FILE_BYTES ? EFBIG : 0;
    if (file)
        fclose(file);
    if (!failure)
        return content;
    g_string_free(content, true);
    fail(error, ERROR_CONFIG, CAUSE("%s", g_strerror(failure)),
         REMEDY("Check the path, and that this user may read the file."));
    return NULL;
}

static Format format_of(const GString *content)
{
    if (g_str_has_prefix(content->str, "\xFE\xED\xFE\xED"))
        return FORMAT_JKS;
    if (g_str_has_prefix(content->str, "\xCE\xCE\xCE\xCE"))
        return FORMAT_JCEKS;
    if (strstr(content->str, "-BEGIN "))
        return FORMAT_PEM;
    return content->str[0] == (V_ASN1_SEQUENCE | V_ASN1_CONSTRUCTED) ? FORMAT_PKCS12 : FORMAT_UNKNOWN;
}

static bool is_type(const StoreSource *source, const char *type)
{
    return !source->type || g_ascii_strcasecmp(source->type, type) == 0;
}

static bool read_content(const StoreReading *reading, const StoreSource *source, const GString *content, GError **error)
{
    Format format = format_of(content);
    if (format == FORMAT_JCEKS)
        return fail(error, ERROR_CONFIG, CAUSE("it is in the JCEKS format"), REMEDY(CONVERT_IT));
    if (format == FORMAT_UNKNOWN)
        return fail(error, ERROR_CONFIG, CAUSE("it is %s", content->len ? "neither JKS, PKCS12 nor PEM" : "empty"),
                    REMEDY("Name the file that keytool or openssl wrote."));
    if (source->type && is_type(source, "PEM") != (format == FORMAT_PEM)) {
        const char *actual = format == FORMAT_PEM ? "PEM" : format == FORMAT_JKS ? "JKS" : "PKCS12";
        return fail(error, ERROR_CONFIG,
                    CAUSE("it is in the %s format, but its type is given as %s", actual, source->type),
                    REMEDY("Set the store's type to %s.", actual));
    }
    if (format == FORMAT_PEM)
        return pem_read(reading, content->str, content->str, error);
    return (format == FORMAT_JKS ? jks_read : pkcs12_read)(reading, (Bytes){(uint8_t *)content->str, content->len},
                                                           error);
}

static bool read_source(const StoreReading *reading, const StoreSource *source, GError **error)
{
    if (!is_type(source, "JKS") && !is_type(source, "PKCS12") && !is_type(source, "PEM"))
        return fail(error, ERROR_CONFIG,
                    CAUSE("its type is %s, and only JKS, PKCS12 and PEM can be read", source->type),
                    REMEDY(CONVERT_IT));
    if (!source->path)
        return pem_read(reading, source->inline_certificates ?: "", source->inline_key ?: "", error);
    GString *content = read_file(source->path, error);
    if (!content)
        return false;
    bool is_read = read_content(reading, source, content, error);
    OPENSSL_cleanse(content->str, content->len);
    g_string_free(content, true);
    return is_read;
}

static const char *place_of(const StoreSource *source)
{
    return source->path ?: "that is given inline";
}

static KeyStore *load(const StoreSource *source, bool opens_keys, GError **error)
{
    g_autoptr(KeyStore) store = g_new0(KeyStore, 1);
    store->trusted = sk_X509_new_null();
    /* A library context of its own keeps the old ciphers away from everything else. */
    StoreReading reading = {store, source->password, source->key_password ?: source->password, opens_keys,
                            OSSL_LIB_CTX_new()};
    OSSL_PROVIDER *current = OSSL_PROVIDER_load(reading.ciphers, "default");
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_load(reading.ciphers, "legacy");
    bool is_read = read_source(&reading, source, error) &&
                   (!opens_keys || store->keys.count > 0 ||
                    fail(error, ERROR_CONFIG, CAUSE("it holds no private key"),
                         REMEDY("Check that it is not the trust store: keytool -list must show a PrivateKeyEntry.")));
    g_clear_pointer(&legacy, OSSL_PROVIDER_unload);
    g_clear_pointer(&current, OSSL_PROVIDER_unload);
    OSSL_LIB_CTX_free(reading.ciphers);
    ERR_clear_error();
    if (is_read)
        return g_steal_pointer(&store);
    g_prefix_error(error, "Cannot load the %s store %s: ", opens_keys ? "key" : "trust", place_of(source));
    return NULL;
}

StoreSource trust_store_of_jvm(void)
{
    const char *path = jvm_property(TRUST_STORE_PROPERTY);
    return (StoreSource){.type = jvm_property(TRUST_STORE_PROPERTY "Type"),
                         .path = path && *path ? path : NULL,
                         .password = jvm_property(TRUST_STORE_PROPERTY "Password")};
}

KeyStore *key_store_load(const StoreSource *source, GError **error)
{
    return load(source, true, error);
}

KeyStore *trust_store_load(const StoreSource *source, GError **error)
{
    return load(source, false, error);
}

bool trust_store_check(const KeyStore *store, const StoreSource *source, GError **error)
{
    return sk_X509_num(store->trusted) > 0 ||
           fail(error, ERROR_CONFIG, CAUSE("The trust store %s shows no trusted certificate", place_of(source)),
                REMEDY("%s", source->password ? "Add the authority's with keytool -importcert."
                                              : "Give the store's password, which a PKCS12 file needs."));
}

void key_store_free(KeyStore *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->keys.count; i++) {
        EVP_PKEY_free(store->keys.items[i].key);
        certificates_free(store->keys.items[i].chain);
    }
    g_free(store->keys.items);
    certificates_free(store->trusted);
    g_free(store);
}

static char *text_of(BIO *memory)
{
    char *data;
    long size = BIO_get_mem_data(memory, &data);
    return g_strndup(size ? data : "", size);
}

char *key_store_key_pem(const KeyStore *store)
{
    g_autoptr(BIO) memory = BIO_new(BIO_s_secmem());
    PEM_write_bio_PrivateKey(memory, store->keys.items[0].key, NULL, NULL, 0, NULL, NULL);
    return text_of(memory);
}

char *key_store_chain_pem(const KeyStore *store)
{
    g_autoptr(BIO) memory = BIO_new(BIO_s_mem());
    const Certificates *chain = store->keys.items[0].chain;
    for (int i = 0; i < sk_X509_num(chain); i++)
        PEM_write_bio_X509(memory, sk_X509_value(chain, i));
    return text_of(memory);
}

char *key_store_trusted_pem(const KeyStore *store)
{
    g_autoptr(BIO) memory = BIO_new(BIO_s_mem());
    for (int i = 0; i < sk_X509_num(store->trusted); i++) {
        X509 *marked = X509_dup(sk_X509_value(store->trusted, i));
        X509_add1_trust_object(marked, OBJ_nid2obj(NID_server_auth));
        PEM_write_bio_X509_AUX(memory, marked);
        X509_free(marked);
    }
    return text_of(memory);
}
