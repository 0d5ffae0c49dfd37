#include "base/url_encoding.h"

Str url_encode(Arena *arena, Str text)
{
    char *encoded = arena_alloc(arena, text.size * 3 + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (g_ascii_isalnum(byte) || byte == '-' || byte == '.' || byte == '_')
            encoded[size++] = byte;
        else
            size += (size_t)g_snprintf(encoded + size, sizeof "%FF", "%%%02X", (uint8_t)byte);
    }
    return (Str){encoded, size};
}

bool url_decode(Arena *arena, Str encoded, Str *text)
{
    char *decoded = arena_alloc(arena, encoded.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < encoded.size; i++) {
        const char *at = encoded.data + i;
        if (*at != '%') {
            decoded[size++] = (char)(*at == '+' ? ' ' : *at);
            continue;
        }
        if (i + 2 >= encoded.size || !g_ascii_isxdigit(at[1]) || !g_ascii_isxdigit(at[2]))
            return false;
        decoded[size++] = (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
        i += 2;
    }
    *text = (Str){decoded, size};
    return true;
}
