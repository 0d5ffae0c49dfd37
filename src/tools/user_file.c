#include "tools/user_file.h"

#include <errno.h>

#include "base/error.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define MAX_FILE_BYTES (64 * MIB)

const char *skip_byte_order_mark(const char *text)
{
    return g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
}

const char *user_file_read(Arena *arena, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FILE *file = fopen(path, "re");
    char piece[4096];
    while (file && !feof(file) && !ferror(file) && text->len <= MAX_FILE_BYTES)
        g_string_append_len(text, piece, (gssize)fread(piece, 1, sizeof piece, file));
    const char *trouble = !file || ferror(file)                              ? g_strerror(errno)
                          : text->len > MAX_FILE_BYTES                       ? "it is larger than 64 MiB"
                          : !g_utf8_validate_len(text->str, text->len, NULL) ? "it is not text in UTF-8"
                                                                             : NULL;
    if (file)
        fclose(file);
    if (trouble) {
        fail(error, ERROR_CONFIG, CAUSE("Cannot read %s: %s", path, trouble), NO_REMEDY);
        return NULL;
    }
    return skip_byte_order_mark(arena_cstr(arena, (Str){text->str, text->len}));
}

int user_file_line_at(const char *text, const char *place)
{
    int number = 1;
    for (; text < place; text++)
        number += text[0] == '\n' || (text[0] == '\r' && text[1] != '\n');
    return number;
}

static void free_json(void *value)
{
    json_decref(value);
}

const JsonFile *json_file_read(Arena *arena, const char *path, GError **error)
{
    JsonFile file = {path, user_file_read(arena, path, error)};
    if (!file.text)
        return NULL;
    json_error_t trouble;
    if (!(file.root = json_loads(file.text, JSON_REJECT_DUPLICATES, &trouble))) {
        int line = user_file_line_at(file.text, file.text + MAX(trouble.position - 1, 0));
        fail(error, ERROR_CONFIG, CAUSE("Line %d of %s is not valid JSON: %s", line, path, trouble.text), NO_REMEDY);
        return NULL;
    }
    arena_defer(arena, free_json, file.root);
    if (!json_is_object(file.root)) {
        json_file_refuse(&file, file.root, error, CAUSE("the JSON is a list"), REMEDY("It must start with '{'."));
        return NULL;
    }
    return arena_copy(arena, &file, sizeof file);
}

/* The first '{' or '[' outside a string. */
static const char *next_opening(const char *at)
{
    for (bool is_quoted = false; *at && (is_quoted || !strchr("{[", *at)); at++) {
        is_quoted ^= *at == '"';
        at += *at == '\\';
    }
    return at;
}

/* Jansson keeps no positions, but it keeps the order. So this walks the values and the text side by side, and returns
 * true with `*at` just past the bracket that opens `wanted`. Jansson limits the depth. */
static bool seek(json_t *value, const json_t *wanted, const char **at) /* NOLINT(misc-no-recursion) */
{
    if (!json_is_object(value) && !json_is_array(value))
        return false;
    *at = next_opening(*at) + 1;
    if (value == wanted)
        return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (seek(json_array_get(value, i), wanted, at))
            return true;
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        if (seek(json_object_iter_value(member), wanted, at))
            return true;
    return false;
}

bool json_file_refuse(const JsonFile *file, const json_t *container, GError **error, char *cause, char *remedy)
{
    const char *at = file->text;
    bool is_found = seek(file->root, container, &at);
    fail(error, ERROR_CONFIG, cause, remedy);
    if (is_found)
        g_prefix_error(error, "Line %d of %s: ", user_file_line_at(file->text, at), file->path);
    else
        g_prefix_error(error, "%s: ", file->path);
    return false;
}
