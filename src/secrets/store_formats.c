#include "secrets/store_formats.h"

#include <openssl/pkcs12.h>

#include "base/error.h"

bool store_add_key(KeyStore *store, EVP_PKEY *key, Certificates *chain, GError **error)
{
    if (sk_X509_num(chain) <= 0 || !X509_check_private_key(sk_X509_value(chain, 0), key)) {
        EVP_PKEY_free(key);
        return fail(error, ERROR_CONFIG, CAUSE("its private key does not match its certificate"),
                    REMEDY("Give the key's own certificate first, and then those of its issuers."));
    }
    store->keys.items = g_renew(KeyEntry, store->keys.items, store->keys.count + 1);
    store->keys.items[store->keys.count++] = (KeyEntry){key, X509_chain_up_ref(chain)};
    return true;
}

EVP_PKEY *store_decrypt_key(const StoreReading *reading, const X509_SIG *encrypted, GError **error)
{
    PKCS8_PRIV_KEY_INFO *plain =
        reading->key_password ? PKCS8_decrypt_ex(encrypted, reading->key_password, -1, reading->ciphers, NULL) : NULL;
    EVP_PKEY *key = plain ? EVP_PKCS82PKEY(plain) : NULL;
    if (!key)
        (plain ? store_is_damaged : store_key_password_is_wrong)(error);
    PKCS8_PRIV_KEY_INFO_free(plain);
    return key;
}

bool store_is_damaged(GError **error)
{
    return fail(error, ERROR_CONFIG, CAUSE("it is damaged or cut short"), REMEDY("Copy it here again."));
}

bool store_password_is_wrong(GError **error)
{
    return fail(error, ERROR_CONFIG, CAUSE("the store's password is wrong, or the file was altered"),
                REMEDY("Try the password with keytool -list."));
}

bool store_key_password_is_wrong(GError **error)
{
    return fail(error, ERROR_CONFIG, CAUSE("the password of its private key is wrong or missing"),
                REMEDY("Give it in ssl.key.password."));
}
