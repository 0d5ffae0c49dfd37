#include "secrets/password_encoding.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "base/properties.h"
#include "secrets/openssl.h"

#define KEY_FACTORY_PREFIX "PBKDF2WithHmac"

enum { SALT_BYTES = 256, TAG_BITS = 128, AES_BLOCK_BYTES = 16, DES_BLOCK_BYTES = 8 };

typedef struct {
    const EVP_MD *digest;
    const EVP_CIPHER *cipher;
    int iterations;
    size_t padding_block; /* 0 for none. Java pads in modes in which OpenSSL does not, so we do it ourselves */
    size_t tag_bytes;     /* 0 unless the mode is GCM */
} Algorithms;

static bool is_among(const char *word, const char *const *choices)
{
    for (; *choices; choices++)
        if (g_ascii_strcasecmp(word, *choices) == 0)
            return true;
    return false;
}

#define IS_AMONG(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

static bool find_cipher(PasswordRecipe recipe, Algorithms *found)
{
    g_auto(GStrv) parts = g_strsplit(recipe.cipher, "/", -1);
    if (g_strv_length(parts) != 3)
        return false;
    bool is_aes = IS_AMONG(parts[0], "AES"), is_padded = IS_AMONG(parts[2], "PKCS5Padding");
    bool is_known = is_padded ? IS_AMONG(parts[1], "CBC", "CFB", "OFB")
                              : IS_AMONG(parts[2], "NoPadding") && IS_AMONG(parts[1], "CFB", "OFB", "CTR", "GCM");
    if (!is_known || !(is_aes || IS_AMONG(parts[0], "DESede")))
        return false;
    g_autofree char *name = is_aes ? g_strdup_printf("AES-%" PRId64 "-%s", recipe.key_bits, parts[1])
                                   : g_strdup_printf("DES-EDE3-%s", parts[1]);
    found->cipher = EVP_get_cipherbyname(name);
    found->padding_block = !is_padded ? 0 : is_aes ? AES_BLOCK_BYTES : DES_BLOCK_BYTES;
    found->tag_bytes = IS_AMONG(parts[1], "GCM") ? TAG_BITS / 8 : 0;
    return found->cipher && EVP_CIPHER_get_key_length(found->cipher) * 8L == recipe.key_bits;
}

static const char *key_factory_of(PasswordRecipe recipe)
{
    return recipe.key_factory ?: KEY_FACTORY_PREFIX "SHA512";
}

static bool find_algorithms(PasswordRecipe recipe, Algorithms *found, GError **error)
{
    const char *factory = key_factory_of(recipe);
    size_t prefix = strlen(KEY_FACTORY_PREFIX);
    *found = (Algorithms){.iterations = (int)recipe.iterations};
    if (g_ascii_strncasecmp(factory, KEY_FACTORY_PREFIX, prefix) == 0 &&
        IS_AMONG(factory + prefix, "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"))
        found->digest = EVP_get_digestbyname(factory + prefix);
    if (!found->digest)
        return fail(error, ERROR_CONFIG, CAUSE("the key factory %.100s is not known", factory),
                    REMEDY("Use " KEY_FACTORY_PREFIX "SHA512."));
    if (!find_cipher(recipe, found))
        return fail(
            error, ERROR_CONFIG,
            CAUSE("the cipher %.100s with a key of %" PRId64 " bits is not known", recipe.cipher, recipe.key_bits),
            REMEDY("Use AES/CBC/PKCS5Padding or AES/GCM/NoPadding, with 128, 192 or 256 bits."));
    return (recipe.iterations >= 1 && recipe.iterations <= PASSWORD_MAX_ITERATIONS) ||
           fail(error, ERROR_CONFIG, CAUSE("the iterations are not between 1 and %d", PASSWORD_MAX_ITERATIONS),
                NO_REMEDY);
}

bool password_recipe_check(PasswordRecipe recipe, GError **error)
{
    return find_algorithms(recipe, &(Algorithms){0}, error);
}

typedef struct {
    Bytes salt, vector;
    uint8_t *text; /* transformed in place, and followed by any tag */
    size_t size;   /* without the tag */
} Message;

static bool transform(const Algorithms *algorithms, const char *secret, Message message, bool encrypts)
{
    uint8_t key[EVP_MAX_KEY_LENGTH], *tag = message.text + message.size;
    int written, tag_bytes = (int)algorithms->tag_bytes;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    bool succeeded = context && message.vector.size == (size_t)EVP_CIPHER_get_iv_length(algorithms->cipher) &&
                     PKCS5_PBKDF2_HMAC(secret, -1, message.salt.data, (int)message.salt.size, algorithms->iterations,
                                       algorithms->digest, EVP_CIPHER_get_key_length(algorithms->cipher), key) &&
                     EVP_CipherInit(context, algorithms->cipher, key, message.vector.data, encrypts) &&
                     EVP_CIPHER_CTX_set_padding(context, false) &&
                     (!tag_bytes || encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, tag_bytes, tag)) &&
                     EVP_CipherUpdate(context, message.text, &written, message.text, (int)message.size) &&
                     EVP_CipherFinal(context, message.text + written, &written) &&
                     (!tag_bytes || !encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, tag_bytes, tag));
    EVP_CIPHER_CTX_free(context);
    OPENSSL_cleanse(key, sizeof key);
    return succeeded;
}

/* In UTF-16, of valid UTF-8. */
static int64_t java_length(const char *text)
{
    int64_t length = 0;
    for (; *text; text = g_utf8_next_char(text))
        length += g_utf8_get_char(text) > 0xFFFF ? 2 : 1;
    return length;
}

static const char *base64_of(Arena *arena, const uint8_t *data, size_t size)
{
    char *text = g_base64_encode(data, size);
    arena_defer(arena, g_free, text);
    return text;
}

const char *password_encode(Arena *arena, const char *secret, PasswordRecipe recipe, const char *password,
                            GError **error)
{
    Algorithms algorithms;
    if (!find_algorithms(recipe, &algorithms, error))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(password, -1);
    size_t size = strlen(valid), block = algorithms.padding_block, padding = block ? block - size % block : 0;
    uint8_t salt[SALT_BYTES], vector[EVP_MAX_IV_LENGTH];
    Message message = {{salt, sizeof salt},
                       {vector, (size_t)EVP_CIPHER_get_iv_length(algorithms.cipher)},
                       arena_alloc(arena, size + padding + algorithms.tag_bytes + 1),
                       size + padding};
    memset(mempcpy(message.text, valid, size), (int)padding, padding);
    if (RAND_bytes(salt, sizeof salt) != 1 || RAND_bytes(vector, sizeof vector) != 1 ||
        !transform(&algorithms, secret, message, true)) {
        fail(error, ERROR_CONFIG, CAUSE("OpenSSL cannot encrypt it: %s", openssl_take_error()), NO_REMEDY);
        return NULL;
    }
    return arena_printf(arena,
                        "keyFactoryAlgorithm:%s,cipherAlgorithm:%s,keyLength:%" PRId64 ",iterations:%d,salt:%s,"
                        "initializationVector:%s,%sencryptedPassword:%s,passwordLength:%" PRId64,
                        key_factory_of(recipe), recipe.cipher, recipe.key_bits, algorithms.iterations,
                        base64_of(arena, salt, sizeof salt), base64_of(arena, vector, message.vector.size),
                        algorithms.tag_bytes ? "authenticationTagLength:128," : "",
                        base64_of(arena, message.text, message.size + algorithms.tag_bytes), java_length(valid))
        .data;
}

static Properties *fields_of(const char *encoded)
{
    Properties *fields = properties_new();
    g_auto(GStrv) pairs = g_strsplit(encoded, ",", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *colon = strrchr(*pair, ':');
        if (colon) {
            *colon = '\0';
            properties_set(fields, g_strstrip(*pair), g_strstrip(colon + 1));
        }
    }
    return fields;
}

/* -1 if it is missing or malformed. */
static int64_t number_in(const Properties *fields, const char *name)
{
    gint64 number;
    return g_ascii_string_to_signed(properties_get(fields, name) ?: "", 10, 0, INT32_MAX, &number, NULL) ? number : -1;
}

static Bytes bytes_in(Arena *arena, const Properties *fields, const char *name)
{
    size_t size;
    uint8_t *data = g_base64_decode(properties_get(fields, name) ?: "", &size);
    arena_defer(arena, g_free, data);
    return (Bytes){data, size};
}

static bool strip_padding(Message *message, size_t block)
{
    size_t padding = message->size ? message->text[message->size - 1] : 0;
    if (padding == 0 || padding > MIN(block, message->size))
        return false;
    for (size_t i = 0; i < padding; i++)
        if (message->text[--message->size] != padding)
            return false;
    return true;
}

const char *password_decode(Arena *arena, const char *secret, const char *encoded, GError **error)
{
    g_autoptr(Properties) fields = fields_of(encoded);
    PasswordRecipe recipe = {properties_get(fields, "keyFactoryAlgorithm"), properties_get(fields, "cipherAlgorithm"),
                             number_in(fields, "keyLength"), number_in(fields, "iterations")};
    Algorithms algorithms;
    if (!recipe.cipher || !properties_find(fields, "encryptedPassword")) {
        fail(error, ERROR_MALFORMED, CAUSE("it is not in Kafka's encoding"), REMEDY("Set it with kafka-configs.sh."));
        return NULL;
    }
    if (!find_algorithms(recipe, &algorithms, error))
        return NULL;

    Bytes encrypted = bytes_in(arena, fields, "encryptedPassword");
    Message message = {bytes_in(arena, fields, "salt"), bytes_in(arena, fields, "initializationVector"),
                       (uint8_t *)encrypted.data, encrypted.size - algorithms.tag_bytes};
    if (encrypted.size >= algorithms.tag_bytes && transform(&algorithms, secret, message, false) &&
        (!algorithms.padding_block || strip_padding(&message, algorithms.padding_block)) &&
        g_utf8_validate_len((const char *)message.text, message.size, NULL)) {
        const char *password = arena_cstr(arena, (Str){(const char *)message.text, message.size});
        if (java_length(password) == number_in(fields, "passwordLength"))
            return password;
    }
    ERR_clear_error();
    fail(error, ERROR_CONFIG, CAUSE("it was encrypted with another secret, or is damaged"),
         REMEDY("Give the earlier secret as password.encoder.old.secret, or set the password again."));
    return NULL;
}
