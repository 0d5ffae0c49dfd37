#include "shard/partitioning.h"

enum { REPLACEMENT_CHARACTER = 0xfffd, FIRST_PAIRED_CHARACTER = 0x10000 };

/* Moves `text` past its first character. */
static gunichar take_character(Str *text)
{
    gunichar character = (uint8_t)text->data[0];
    size_t size = 1;
    if (character >= 0x80) {
        character = g_utf8_get_char_validated(text->data, (gssize)text->size);
        if (g_unichar_validate(character))
            size = g_unichar_to_utf8(character, NULL);
        else
            character = REPLACEMENT_CHARACTER;
    }
    *text = (Str){text->data + size, text->size - size};
    return character;
}

size_t java_string_length(Str text)
{
    size_t length = 0;
    while (text.size > 0)
        length += take_character(&text) < FIRST_PAIRED_CHARACTER ? 1 : 2;
    return length;
}

/* Over UTF-16 code units. */
static int32_t java_string_hash(Str text)
{
    uint32_t hash = 0;
    while (text.size > 0) {
        gunichar character = take_character(&text);
        if (character >= FIRST_PAIRED_CHARACTER) {
            hash = 31 * hash + 0xd800 + ((character - FIRST_PAIRED_CHARACTER) >> 10);
            character = 0xdc00 + (character & 0x3ff);
        }
        hash = 31 * hash + character;
    }
    return (int32_t)hash;
}

int32_t coordinator_partition_among(int32_t partition_count, Str key)
{
    int32_t hash = java_string_hash(key);
    return hash == INT32_MIN ? 0 : ABS(hash) % partition_count;
}

int32_t coordinator_partition_of(const TopicMetadata *topic, Str key)
{
    return coordinator_partition_among(topic->partitions.items[topic->partitions.count - 1].index + 1, key);
}
