#include "tools/groups/plan_file.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "tools/user_file.h"

#define TEXT_FIELD "[ \\t]*+(\"(?:[^\"]++|\"\")*+\"|[^,\"\\r\\n]*+)[ \\t]*+"
#define NUMBER_FIELD "[ \\t]*+\"?([0-9]++)\"?[ \\t]*+"
#define ROW "(?:" TEXT_FIELD ",)?" TEXT_FIELD "," NUMBER_FIELD "," NUMBER_FIELD "(?=[\\r\\n]|\\z)"

enum { GROUP_FIELD = 1, TOPIC_FIELD, PARTITION_FIELD, OFFSET_FIELD };

/* Kafka's command quotes a longer field, whatever is in it. */
enum { LONGEST_BARE_FIELD = 24 };

/* The null string if the row lacks the field. */
static Str text_field(Arena *arena, const GMatchInfo *row, int number)
{
    g_autofree char *field = g_match_info_fetch(row, number);
    if (!*g_strstrip(field))
        return (Str){0};
    if (field[0] != '"')
        return arena_printf(arena, "%s", field);
    g_autoptr(GString) text = g_string_new_len(field + 1, (gssize)strlen(field) - 2);
    g_string_replace(text, "\"\"", "\"", 0);
    return arena_printf(arena, "%s", text->str);
}

static bool number_field(const GMatchInfo *row, int number, int64_t most, int64_t *value)
{
    g_autofree char *field = g_match_info_fetch(row, number);
    return g_ascii_string_to_signed(field, 10, 0, most, value, NULL);
}

static bool add_row(Arena *arena, GHashTable *plan, const GMatchInfo *row, const char *only_group)
{
    Str group = text_field(arena, row, GROUP_FIELD);
    if (!group.data)
        group = str_of(only_group);
    int64_t partition;
    int64_t offset;
    if (!group.data || !number_field(row, PARTITION_FIELD, INT32_MAX, &partition) ||
        !number_field(row, OFFSET_FIELD, INT64_MAX, &offset))
        return false;
    PositionArray *offsets = g_hash_table_lookup(plan, &group);
    if (!offsets) {
        offsets = ARENA_NEW(arena, PositionArray);
        g_hash_table_insert(plan, arena_copy(arena, &group, sizeof group), offsets);
    }
    positions_add(arena, offsets, (TopicPartition){text_field(arena, row, TOPIC_FIELD), (int32_t)partition}, offset);
    return true;
}

static void sort_offsets(G_GNUC_UNUSED void *group, void *offsets, G_GNUC_UNUSED void *context)
{
    positions_sort(offsets);
}

GHashTable *plan_file_read(Arena *arena, const char *path, const char *only_group, GError **error)
{
    const char *text = user_file_read(arena, path, error);
    if (!text)
        return NULL;
    GHashTable *plan = g_hash_table_new(str_key_hash, str_key_equal);
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, plan);
    g_autoptr(GRegex) pattern = g_regex_new(ROW, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    int size = (int)strlen(text);
    for (int at = 0; (at += (int)strspn(text + at, " \t\r\n")) < size;) {
        g_autoptr(GMatchInfo) row = NULL;
        if (!g_regex_match_full(pattern, text, size, at, 0, &row, NULL) || !add_row(arena, plan, row, only_group)) {
            fail(error, ERROR_CONFIG,
                 CAUSE("Line %d of %s is not group,topic,partition,offset", user_file_line_at(text, text + at), path),
                 REMEDY("The group may be left out if --group names exactly one."));
            return NULL;
        }
        g_match_info_fetch_pos(row, 0, NULL, &at);
    }
    g_hash_table_foreach(plan, sort_offsets, NULL);
    return plan;
}

static void print_field(Str field)
{
    bool needs_quotes = field.size == 0 || field.size > LONGEST_BARE_FIELD;
    for (size_t i = 0; i < field.size; i++)
        needs_quotes |= (uint8_t)field.data[i] <= ',';
    g_autoptr(GString) text = g_string_new_len(field.data, (gssize)field.size);
    g_string_replace(text, "\"", "\"\"", 0);
    printf(needs_quotes ? "\"%s\"," : "%s,", text->str);
}

void plan_file_print(Str group, PositionArray offsets)
{
    FOR_EACH (position, offsets) {
        if (group.data)
            print_field(group);
        print_field(position->name.topic);
        printf("%d,%" PRId64 "\n", position->name.partition, position->offset);
    }
}
