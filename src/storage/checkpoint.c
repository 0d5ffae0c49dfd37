#include "storage/checkpoint.h"

#include <stdio.h>

bool checkpoint_parse_number(const char *text, int64_t max, int64_t *number)
{
    return g_ascii_isdigit(text[0]) && g_ascii_string_to_signed(text, 10, 0, max, number, NULL);
}

/* NULL at the end of the text. */
static char *next_line(char **rest)
{
    return *rest && **rest ? g_strchomp(strsep(rest, "\n")) : NULL;
}

DiskError checkpoint_read(Disk *disk, const char *path, guint field_count, CheckpointLineReader *read_line,
                          void *context)
{
    g_autoptr(GString) text = NULL;
    DISK_TRY(disk_unless_missing(disk_read_file(disk, path, &text)));
    if (!text || text->len == 0)
        return 0;

    char *rest = text->str;
    const char *version = next_line(&rest);
    const char *count_text = next_line(&rest);
    int64_t count;
    if (!count_text || !g_str_equal(version, "0") || !checkpoint_parse_number(count_text, INT32_MAX, &count))
        return DISK_DAMAGED;
    for (const char *line; (line = next_line(&rest)); count--) {
        g_auto(GStrv) fields = g_strsplit(line, " ", -1);
        if (g_strv_length(fields) != field_count || !read_line(context, fields))
            return DISK_DAMAGED;
    }
    return count == 0 ? 0 : DISK_DAMAGED;
}

void checkpoint_add_heading(GString *lines, size_t line_count)
{
    char heading[32];
    snprintf(heading, sizeof heading, "0\n%zu\n", line_count);
    g_string_prepend(lines, heading);
}
