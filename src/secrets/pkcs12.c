/* pkcs12.c - a PKCS12 store. PKCS12_parse() will not do: Java's may hold several keys, give the keys a password of
 * their own, and mark which certificates are trusted. */
#include <openssl/pkcs12.h>
#include <openssl/x509v3.h>

#include "secrets/store_formats.h"

#define JAVA_TRUSTED_CERTIFICATE_OID "2.16.840.1.113894.746875.1.1"

typedef STACK_OF(PKCS12_SAFEBAG) Bags;

static void bags_free(Bags *bags)
{
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bags, bags_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PKCS12, PKCS12_free)

static Bags *open_safe(const StoreReading *reading, PKCS7 *safe)
{
    if (PKCS7_type_is_data(safe))
        return PKCS12_unpack_p7data(safe);
    if (!PKCS7_type_is_encrypted(safe) || !safe->d.encrypted || !safe->d.encrypted->enc_data->enc_data)
        return NULL;
    /* Without a password Java reads what lies open, and passes over the rest. */
    if (!reading->password)
        return sk_PKCS12_SAFEBAG_new_null();
    const PKCS7_ENC_CONTENT *content = safe->d.encrypted->enc_data;
    return PKCS12_item_decrypt_d2i_ex(content->algorithm, ASN1_ITEM_rptr(PKCS12_SAFEBAGS), reading->password, -1,
                                      content->enc_data, true, reading->ciphers, NULL);
}

/* NULL if a safe does not open. */
static Bags *gather_bags(const StoreReading *reading, const PKCS12 *file)
{
    STACK_OF(PKCS7) *safes = PKCS12_unpack_authsafes(file);
    Bags *all = safes ? sk_PKCS12_SAFEBAG_new_null() : NULL;
    for (int i = 0; all && i < sk_PKCS7_num(safes); i++) {
        g_autoptr(Bags) bags = open_safe(reading, sk_PKCS7_value(safes, i));
        if (!bags)
            g_clear_pointer(&all, bags_free);
        while (sk_PKCS12_SAFEBAG_num(bags) > 0)
            sk_PKCS12_SAFEBAG_push(all, sk_PKCS12_SAFEBAG_shift(bags));
    }
    sk_PKCS7_pop_free(safes, PKCS7_free);
    return all;
}

/* Only the certificate of a key has a local key id. */
static bool is_trusted(const PKCS12_SAFEBAG *bag)
{
    ASN1_OBJECT *mark = OBJ_txt2obj(JAVA_TRUSTED_CERTIFICATE_OID, true);
    bool is_marked = X509at_get_attr_by_OBJ(PKCS12_SAFEBAG_get0_attrs(bag), mark, -1) >= 0;
    ASN1_OBJECT_free(mark);
    return is_marked || PKCS12_SAFEBAG_get0_attr(bag, NID_localKeyID);
}

static X509 *find_issuer(Certificates *all, Certificates *chain)
{
    X509 *last = sk_X509_value(chain, sk_X509_num(chain) - 1);
    if (X509_self_signed(last, false) == 1)
        return NULL;
    for (int i = 0; i < sk_X509_num(all); i++) {
        X509 *candidate = sk_X509_value(all, i);
        if (X509_check_issued(candidate, last) == X509_V_OK && sk_X509_find(chain, candidate) < 0)
            return candidate;
    }
    return NULL;
}

/* The file has no chains, only a heap of certificates. */
static Certificates *build_chain(Certificates *all, const EVP_PKEY *key)
{
    Certificates *chain = sk_X509_new_null();
    X509 *next = NULL;
    for (int i = 0; !next && i < sk_X509_num(all); i++)
        if (X509_check_private_key(sk_X509_value(all, i), key))
            next = sk_X509_value(all, i);
    for (; next; next = find_issuer(all, chain))
        X509_add_cert(chain, next, X509_ADD_FLAG_UP_REF);
    return chain;
}

static bool read_key(const StoreReading *reading, const PKCS12_SAFEBAG *bag, Certificates *all, GError **error)
{
    const X509_SIG *encrypted = PKCS12_SAFEBAG_get0_pkcs8(bag);
    const PKCS8_PRIV_KEY_INFO *plain = PKCS12_SAFEBAG_get0_p8inf(bag);
    if (!encrypted && !plain)
        return true;
    EVP_PKEY *key = encrypted ? store_decrypt_key(reading, encrypted, error) : EVP_PKCS82PKEY(plain);
    if (!key)
        return !encrypted && store_is_damaged(error);
    g_autoptr(Certificates) chain = build_chain(all, key);
    return store_add_key(reading->store, key, chain, error);
}

bool pkcs12_read(const StoreReading *reading, Bytes bytes, GError **error)
{
    g_autoptr(PKCS12) file = d2i_PKCS12(NULL, &bytes.data, (long)bytes.size);
    if (!file)
        return store_is_damaged(error);
    bool is_checked = reading->password && PKCS12_mac_present(file);
    if (is_checked && !PKCS12_verify_mac(file, reading->password, -1))
        return store_password_is_wrong(error);
    g_autoptr(Bags) bags = gather_bags(reading, file);
    if (!bags)
        return is_checked || !reading->password ? store_is_damaged(error) : store_password_is_wrong(error);

    g_autoptr(Certificates) all = sk_X509_new_null();
    for (int i = 0; i < sk_PKCS12_SAFEBAG_num(bags); i++) {
        const PKCS12_SAFEBAG *bag = sk_PKCS12_SAFEBAG_value(bags, i);
        X509 *certificate = PKCS12_SAFEBAG_get1_cert(bag);
        if (certificate && sk_X509_push(all, certificate) && is_trusted(bag))
            X509_add_cert(reading->store->trusted, certificate, X509_ADD_FLAG_UP_REF);
    }
    for (int i = 0; reading->opens_keys && i < sk_PKCS12_SAFEBAG_num(bags); i++)
        if (!read_key(reading, sk_PKCS12_SAFEBAG_value(bags, i), all, error))
            return false;
    return true;
}
