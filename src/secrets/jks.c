/* jks.c - Java's own store format: a list of entries, and a SHA-1 of the password and all that came before. */
#include <openssl/sha.h>

#include "secrets/store_formats.h"

enum { MAGIC_BYTES = 4, TIMESTAMP_BYTES = 8, KEY_ENTRY = 1, TRUSTED_ENTRY = 2 };

typedef struct {
    Bytes left;
    bool is_cut_short; /* from then on, every field is empty or 0 */
    bool names_certificate_types;
} Cursor;

static Bytes take(Cursor *cursor, size_t size)
{
    cursor->is_cut_short |= size > cursor->left.size;
    if (cursor->is_cut_short)
        return (Bytes){0};
    Bytes taken = {cursor->left.data, size};
    cursor->left = (Bytes){taken.data + size, cursor->left.size - size};
    return taken;
}

static uint32_t take_number(Cursor *cursor, size_t size)
{
    Bytes digits = take(cursor, size);
    uint32_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number << 8 | digits.data[i];
    return number;
}

static void skip_text(Cursor *cursor)
{
    take(cursor, take_number(cursor, 2));
}

static Bytes take_blob(Cursor *cursor)
{
    return take(cursor, take_number(cursor, 4));
}

static bool take_certificate(Cursor *cursor, Certificates *into)
{
    if (cursor->names_certificate_types)
        skip_text(cursor);
    Bytes der = take_blob(cursor);
    X509 *certificate = der.size ? d2i_X509(NULL, &der.data, (long)der.size) : NULL;
    return certificate && sk_X509_push(into, certificate);
}

/* SHA-1 of the password in UTF-16, and then of both parts. `digest` may be one of them. */
static void digest_with_password(const char *password, Bytes first, Bytes second, uint8_t digest[SHA_DIGEST_LENGTH])
{
    glong length = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(password, -1, NULL, &length, NULL);
    for (glong i = 0; i < length; i++)
        units[i] = htobe16(units[i]);
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sha1, (const guchar *)units, length * (gssize)sizeof *units);
    g_checksum_update(sha1, first.data, (gssize)first.size);
    g_checksum_update(sha1, second.data, (gssize)second.size);
    g_checksum_get_digest(sha1, digest, &(gsize){SHA_DIGEST_LENGTH});
}

static bool has_digest(const char *password, Bytes first, Bytes second, const uint8_t *expected)
{
    uint8_t digest[SHA_DIGEST_LENGTH];
    digest_with_password(password, first, second, digest);
    return CRYPTO_memcmp(digest, expected, sizeof digest) == 0;
}

/* A sealed key is a salt, the key XORed with a chain of digests that starts at the salt, and a digest of the key. */
static EVP_PKEY *unseal_key(const char *password, Bytes der, GError **error)
{
    g_autoptr(X509_SIG) envelope = der.size ? d2i_X509_SIG(NULL, &der.data, (long)der.size) : NULL;
    const ASN1_OCTET_STRING *sealed = NULL;
    if (envelope)
        X509_SIG_get0(envelope, NULL, &sealed);
    if (!sealed || sealed->length <= 2 * SHA_DIGEST_LENGTH) {
        store_is_damaged(error);
        return NULL;
    }

    size_t size = sealed->length - 2 * SHA_DIGEST_LENGTH;
    const uint8_t *masked = sealed->data + SHA_DIGEST_LENGTH;
    g_autofree uint8_t *plain = g_malloc(size);
    uint8_t mask[SHA_DIGEST_LENGTH];
    memcpy(mask, sealed->data, sizeof mask);
    for (size_t i = 0; i < size; i++) {
        if (i % sizeof mask == 0)
            digest_with_password(password, (Bytes){mask, sizeof mask}, (Bytes){0}, mask);
        plain[i] = masked[i] ^ mask[i % sizeof mask];
    }
    bool is_open = has_digest(password, (Bytes){plain, size}, (Bytes){0}, masked + size);
    EVP_PKEY *key = is_open ? d2i_AutoPrivateKey(NULL, &(const uint8_t *){plain}, (long)size) : NULL;
    OPENSSL_cleanse(plain, size);
    if (!key)
        (is_open ? store_is_damaged : store_key_password_is_wrong)(error);
    return key;
}

static bool read_key_entry(const StoreReading *reading, Cursor *cursor, GError **error)
{
    Bytes sealed = take_blob(cursor);
    g_autoptr(Certificates) chain = sk_X509_new_null();
    for (uint32_t left = take_number(cursor, 4); left > 0; left--)
        if (!take_certificate(cursor, chain))
            return store_is_damaged(error);
    if (sk_X509_num(chain) == 0)
        return store_is_damaged(error);
    X509_add_cert(reading->store->trusted, sk_X509_value(chain, 0), X509_ADD_FLAG_UP_REF);
    if (!reading->opens_keys)
        return true;
    EVP_PKEY *key = unseal_key(reading->key_password ?: "", sealed, error);
    return key && store_add_key(reading->store, key, chain, error);
}

static bool read_entry(const StoreReading *reading, Cursor *cursor, GError **error)
{
    uint32_t kind = take_number(cursor, 4);
    skip_text(cursor); /* the alias */
    take(cursor, TIMESTAMP_BYTES);
    if (kind == KEY_ENTRY)
        return read_key_entry(reading, cursor, error);
    return (kind == TRUSTED_ENTRY && take_certificate(cursor, reading->store->trusted)) || store_is_damaged(error);
}

bool jks_read(const StoreReading *reading, Bytes file, GError **error)
{
    static const char whitener[] = "Mighty Aphrodite";
    if (file.size < SHA_DIGEST_LENGTH)
        return store_is_damaged(error);
    Cursor cursor = {{file.data, file.size - SHA_DIGEST_LENGTH}};
    if (reading->password && !has_digest(reading->password, (Bytes){(const uint8_t *)whitener, strlen(whitener)},
                                         cursor.left, file.data + cursor.left.size))
        return store_password_is_wrong(error);

    take(&cursor, MAGIC_BYTES);
    cursor.names_certificate_types = take_number(&cursor, 4) > 1;
    for (uint32_t left = take_number(&cursor, 4); left > 0; left--)
        if (!read_entry(reading, &cursor, error))
            return false;
    return !cursor.is_cut_short || store_is_damaged(error);
}
