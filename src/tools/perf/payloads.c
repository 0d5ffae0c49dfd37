#include "tools/perf/payloads.h"

#include <inttypes.h>

#include "base/error.h"
#include "tools/user_file.h"

enum { LETTERS = 26, LETTERS_PER_DRAW = 4, NUMBER_BYTES = 24 };

Payloads payloads_of_letters(size_t size, Arena *arena)
{
    return (Payloads){PAYLOAD_LETTERS, .room = {arena_alloc_raw(arena, size + LETTERS_PER_DRAW), size}};
}

Payloads payloads_of_numbers(Arena *arena)
{
    return (Payloads){PAYLOAD_NUMBERS, .room = {arena_alloc_raw(arena, NUMBER_BYTES), NUMBER_BYTES}};
}

bool payloads_of_file(const char *path, const char *delimiter, Arena *arena, Payloads *payloads, GError **error)
{
    const char *text = user_file_read(arena, path, error);
    if (!text)
        return false;
    g_autoptr(GError) fault = NULL;
    g_autoptr(GRegex) pattern =
        g_regex_new(!delimiter || g_str_equal(delimiter, "\\n") ? "\r?\n" : delimiter, G_REGEX_RAW, 0, &fault);
    if (!pattern)
        return fail(error, ERROR_CONFIG, CAUSE("--payload-delimiter is not a regular expression: %s", fault->message),
                    NO_REMEDY);

    GArray *pieces = g_array_new(false, false, sizeof(Str));
    arena_defer(arena, (GDestroyNotify)g_array_unref, pieces);
    g_autoptr(GMatchInfo) match = NULL;
    int from = 0, start, end;
    g_regex_match(pattern, text, G_REGEX_MATCH_NOTEMPTY, &match);
    for (; g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         from = end, g_match_info_next(match, NULL))
        g_array_append_vals(pieces, &(Str){text + from, (size_t)(start - from)}, 1);
    g_array_append_vals(pieces, (Str[]){str_of(text + from)}, 1);

    *payloads = (Payloads){PAYLOAD_CHOICES, {(Str *)pieces->data, pieces->len}};
    while (payloads->choices.count > 0 && payloads->choices.items[payloads->choices.count - 1].size == 0)
        payloads->choices.count--;
    return payloads->choices.count > 0 || fail(error, ERROR_CONFIG, CAUSE("%s holds no payload", path), NO_REMEDY);
}

/* SplitMix64. GLib's generator would be slower than the broker. */
static uint64_t draw(Payloads *payloads)
{
    uint64_t bits = payloads->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

Str payloads_next(Payloads *payloads)
{
    char *room = (char *)payloads->room.data;
    size_t size = payloads->room.size;
    if (payloads->kind == PAYLOAD_CHOICES)
        return payloads->choices.items[draw(payloads) % payloads->choices.count];
    if (payloads->kind == PAYLOAD_NUMBERS)
        return (Str){room, (size_t)g_snprintf(room, size, "%" PRIu64, payloads->state++)};
    for (size_t at = 0; at < size; at += LETTERS_PER_DRAW) {
        uint64_t bits = draw(payloads);
        for (size_t i = 0; i < LETTERS_PER_DRAW; i++, bits >>= 16)
            room[at + i] = (char)('A' + ((bits & UINT16_MAX) * LETTERS >> 16));
    }
    return (Str){room, size};
}
