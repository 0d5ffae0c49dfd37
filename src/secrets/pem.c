/* pem.c - keys and certificates as text. OpenSSL's reader needs line breaks, which a properties file takes out. */
#include "base/error.h"
#include "base/str.h"
#include "secrets/store_formats.h"

#define BEGIN "-BEGIN "

typedef struct {
    Str label; /* such as "ENCRYPTED PRIVATE KEY" */
    Str body;  /* null if the block has no end */
} Block;

/* Finds the next block whose label ends with `kind`, and moves `*text` past its start. */
static bool next_block(const char **text, const char *kind, Block *block)
{
    for (const char *begin; (begin = strstr(*text, BEGIN));) {
        Str label = {begin + strlen(BEGIN), strcspn(begin + strlen(BEGIN), "-")};
        *text = label.data + label.size;
        if (label.size < strlen(kind) || !g_str_has_prefix(*text - strlen(kind), kind))
            continue;
        const char *end = strstr(*text, "-END ");
        *block = (Block){label, end ? (Str){*text, end - *text} : (Str){0}};
        return true;
    }
    return false;
}

/* GLib's decoder passes over blanks and dashes. For OPENSSL_clear_free(). */
static MutableBytes decode(Str base64)
{
    uint8_t *der = OPENSSL_malloc(base64.size + 3);
    return (MutableBytes){der, g_base64_decode_step(base64.data, base64.size, der, &(gint){0}, &(guint){0})};
}

static bool read_certificates(const char *text, Certificates *into, GError **error)
{
    for (Block block; next_block(&text, "CERTIFICATE", &block);) {
        MutableBytes der = decode(block.body);
        X509 *certificate = d2i_X509(NULL, &(const uint8_t *){der.data}, (long)der.size);
        OPENSSL_free(der.data);
        if (!certificate)
            return store_is_damaged(error);
        sk_X509_push(into, certificate);
    }
    return sk_X509_num(into) > 0 || fail(error, ERROR_CONFIG, CAUSE("it has no certificate"),
                                         REMEDY("One starts with -----BEGIN CERTIFICATE-----."));
}

static EVP_PKEY *decode_key(const StoreReading *reading, Block block, GError **error)
{
    MutableBytes der = decode(block.body);
    const uint8_t *start = der.data;
    bool is_encrypted = g_str_has_prefix(block.label.data, "ENCRYPTED");
    g_autoptr(X509_SIG) encrypted = is_encrypted ? d2i_X509_SIG(NULL, &start, (long)der.size) : NULL;
    EVP_PKEY *key = is_encrypted ? NULL : d2i_AutoPrivateKey(NULL, &start, (long)der.size);
    OPENSSL_clear_free(der.data, der.size);
    if (!key && !encrypted)
        store_is_damaged(error);
    return encrypted ? store_decrypt_key(reading, encrypted, error) : key;
}

bool pem_read(const StoreReading *reading, const char *certificates, const char *key_text, GError **error)
{
    if (!reading->opens_keys)
        return read_certificates(certificates, reading->store->trusted, error);

    g_autoptr(Certificates) chain = sk_X509_new_null();
    Block block;
    if (!read_certificates(certificates, chain, error))
        return false;
    if (!next_block(&key_text, "PRIVATE KEY", &block) || next_block(&key_text, "PRIVATE KEY", &(Block){0}))
        return fail(error, ERROR_CONFIG, CAUSE("it does not have exactly one private key"),
                    REMEDY("Give one key, and its chain of certificates."));
    if (block.body.data && g_strstr_len(block.body.data, (gssize)block.body.size, "Proc-Type:"))
        return fail(error, ERROR_CONFIG, CAUSE("its private key is encrypted in OpenSSL's old form, not as PKCS#8"),
                    REMEDY("Convert it with openssl pkcs8 -topk8."));
    EVP_PKEY *key = decode_key(reading, block, error);
    return key && store_add_key(reading->store, key, chain, error);
}
