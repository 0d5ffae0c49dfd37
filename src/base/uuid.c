#include "base/uuid.h"

#include <sys/random.h>

#include "base/invariant.h"
#include "base/str.h"

enum { TEXT_LENGTH = sizeof(UuidText) - 1 };

Uuid uuid_random(void)
{
    Uuid uuid;
    do {
        ssize_t filled = getrandom(uuid.bytes, sizeof uuid.bytes, 0);
        INVARIANT(filled == sizeof uuid.bytes);
        /* Version 4 and its variant, which also rules out the ids that Kafka reserves. */
        uuid.bytes[6] = (uuid.bytes[6] & 0x0f) | 0x40;
        uuid.bytes[8] = (uuid.bytes[8] & 0x3f) | 0x80;
    } while (uuid_format(uuid).text[0] == '-');
    return uuid;
}

UuidText uuid_format(Uuid uuid)
{
    g_autofree char *base64 = g_base64_encode(uuid.bytes, sizeof uuid.bytes);
    UuidText result;
    g_strlcpy(result.text, g_strdelimit(g_strdelimit(base64, "+", '-'), "/", '_'), sizeof result.text);
    return result;
}

bool uuid_parse(const char *text, Uuid *uuid)
{
    if (strlen(text) != TEXT_LENGTH || strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_") != TEXT_LENGTH)
        return false;
    g_autofree char *base64 = g_strconcat(text, "==", NULL);
    gsize size;
    g_base64_decode_inplace(g_strdelimit(g_strdelimit(base64, "-", '+'), "_", '/'), &size);
    memcpy(uuid->bytes, base64, sizeof uuid->bytes);
    return true;
}

guint uuid_key_hash(gconstpointer key)
{
    return str_hash((Str){key, sizeof(Uuid)});
}

gboolean uuid_key_equal(gconstpointer a, gconstpointer b)
{
    return uuid_equal(*(const Uuid *)a, *(const Uuid *)b);
}
