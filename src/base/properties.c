#include "base/properties.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/logging.h"

typedef struct {
    Property property; /* first, so that a Property leads back to its Entry */
    GList link;
} Entry;

struct Properties {
    GHashTable *by_name; /* owns the entries */
    GQueue order;
};

static void entry_free(void *data)
{
    Entry *entry = data;
    g_free((char *)entry->property.name);
    g_free((char *)entry->property.value);
    g_free(entry);
}

Properties *properties_new(void)
{
    Properties *properties = g_new0(Properties, 1);
    properties->by_name = g_hash_table_new_full(text_key_hash, g_str_equal, NULL, entry_free);
    return properties;
}

void properties_free(Properties *properties)
{
    if (!properties)
        return;
    g_hash_table_destroy(properties->by_name);
    g_free(properties);
}

static void set_with_line(Properties *properties, const char *name, const char *value, int line)
{
    Entry *entry = g_hash_table_lookup(properties->by_name, name);
    if (!entry) {
        entry = g_new(Entry, 1);
        *entry = (Entry){.property.name = g_strdup(name), .link.data = entry};
        g_hash_table_insert(properties->by_name, (char *)entry->property.name, entry);
        g_queue_push_tail_link(&properties->order, &entry->link);
    }
    char *replaced = (char *)entry->property.value;
    entry->property.value = g_strdup(value);
    g_free(replaced);
    entry->property.line = line;
}

Properties *properties_copy(const Properties *properties)
{
    Properties *copy = properties_new();
    FOR_EACH_PROPERTY (property, properties)
        set_with_line(copy, property->name, property->value, property->line);
    return copy;
}

void properties_set(Properties *properties, const char *name, const char *value)
{
    set_with_line(properties, name, value, 0);
}

bool properties_set_pair(Properties *properties, const char *pair)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        return false;
    g_autofree char *name = g_strstrip(g_strndup(pair, equals - pair));
    g_autofree char *value = g_strstrip(g_strdup(equals + 1));
    if (!*name)
        return false;
    properties_set(properties, name, value);
    return true;
}

bool properties_remove(Properties *properties, const char *name)
{
    Entry *entry = g_hash_table_lookup(properties->by_name, name);
    if (entry)
        g_queue_unlink(&properties->order, &entry->link);
    return g_hash_table_remove(properties->by_name, name);
}

const Property *properties_find(const Properties *properties, const char *name)
{
    return properties ? g_hash_table_lookup(properties->by_name, name) : NULL;
}

const char *properties_get(const Properties *properties, const char *name)
{
    const Property *property = properties_find(properties, name);
    return property ? property->value : NULL;
}

size_t properties_count(const Properties *properties)
{
    return properties ? properties->order.length : 0;
}

const Property *properties_next(const Properties *properties, const Property *previous)
{
    const GList *link = previous ? ((const Entry *)previous)->link.next : properties ? properties->order.head : NULL;
    return link ? link->data : NULL;
}

#define BLANKS " \t\f"

/* Moves `*cursor` past one line and its ending, and returns the line without its indent. */
static Str take_line(const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, BLANKS);
    const char *end = start + strcspn(start, "\r\n");
    *cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] ? 1 : 0);
    return (Str){start, end - start};
}

static bool ends_in_escape(Str line)
{
    size_t backslashes = 0;
    while (backslashes < line.size && line.data[line.size - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

/* Blanks that nobody can see must not change a value, nor hide a continuation. */
static Str without_trailing_blanks(Str line)
{
    while (line.size > 0 && strchr(BLANKS, line.data[line.size - 1]))
        line.size--;
    return line;
}

/* Reads "uXXXX" at `text`. */
static bool read_code_unit(const char *text, gunichar *unit)
{
    if (text[0] != 'u')
        return false;
    *unit = 0;
    for (int i = 1; i <= 4; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return false;
        *unit = *unit << 4 | g_ascii_xdigit_value(text[i]);
    }
    return true;
}

enum { CODE_UNIT_CHARS = 5, HIGH_SURROGATES = 0xd800, LOW_SURROGATES = 0xdc00, SURROGATE_BITS = 10 };

static bool is_surrogate(gunichar unit, gunichar kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

/* `text` follows a backslash. Returns where the escape ends, or NULL if it stands for no character. */
static const char *append_escape(GString *out, const char *text)
{
    if (*text != 'u') {
        g_string_append_c(out, *text == 't'   ? '\t'
                               : *text == 'n' ? '\n'
                               : *text == 'r' ? '\r'
                               : *text == 'f' ? '\f'
                                              : *text);
        return text + 1;
    }
    gunichar character, low;
    if (!read_code_unit(text, &character))
        return NULL;
    text += CODE_UNIT_CHARS;
    if (is_surrogate(character, HIGH_SURROGATES) && *text == '\\' && read_code_unit(text + 1, &low) &&
        is_surrogate(low, LOW_SURROGATES)) {
        character = 0x10000 + ((character - HIGH_SURROGATES) << SURROGATE_BITS) + (low - LOW_SURROGATES);
        text += 1 + CODE_UNIT_CHARS;
    }
    if (character == 0 || !g_unichar_validate(character))
        return NULL;
    g_string_append_unichar(out, character);
    return text;
}

/* Stops at the first unescaped character of `stops`, and returns that place; NULL for a bad escape. */
static const char *unescape(GString *out, const char *text, const char *stops)
{
    while (text && !strchr(stops, *text)) {
        if (text[0] == '\\' && text[1])
            text = append_escape(out, text + 1);
        else
            g_string_append_c(out, *text++);
    }
    return text;
}

static bool add_entry(Properties *properties, const char *text, int line)
{
    g_autoptr(GString) name = g_string_new("");
    g_autoptr(GString) value = g_string_new("");
    if (!(text = unescape(name, text, "=:" BLANKS)))
        return false;
    text += strspn(text, BLANKS);
    if (*text == '=' || *text == ':')
        text += 1 + strspn(text + 1, BLANKS);
    if (!unescape(value, text, ""))
        return false;
    set_with_line(properties, name->str, value->str, line);
    return true;
}

static char *decode(Str text, GError **error)
{
    if (text.size == 0)
        return g_strdup("");
    if (memchr(text.data, '\0', text.size)) {
        fail(error, ERROR_MALFORMED, CAUSE("it holds zero bytes, so it is UTF-16 or not text at all"),
             REMEDY("Save it as UTF-8; iconv -f UTF-16 -t UTF-8 converts it."));
        return NULL;
    }
    Str mark = STR("\xef\xbb\xbf");
    if (text.size >= mark.size && memcmp(text.data, mark.data, mark.size) == 0)
        text = (Str){text.data + mark.size, text.size - mark.size};
    if (g_utf8_validate_len(text.data, text.size, NULL))
        return str_dup(text);
    GString *decoded = g_string_sized_new(text.size);
    for (size_t i = 0; i < text.size; i++)
        g_string_append_unichar(decoded, (guchar)text.data[i]);
    return g_string_free(decoded, false);
}

/* When PEM text lacks its backslashes, or only its first line is made a comment, the rest becomes names. Those are
 * shown in messages, so a private key would be. */
static bool starts_with_base64(const char *line)
{
    enum { LONGER_THAN_ANY_WORD = 40 };
    return strspn(line, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/") >= LONGER_THAN_ANY_WORD;
}

Properties *properties_parse(Str text, GError **error)
{
    g_autofree char *decoded = decode(text, error);
    if (!decoded)
        return NULL;
    g_autoptr(Properties) properties = properties_new();
    g_autoptr(GString) joined = g_string_new("");
    int lines_read = 0;
    for (const char *cursor = decoded; *cursor;) {
        Str line = without_trailing_blanks(take_line(&cursor));
        int first_line = ++lines_read;
        if (line.size == 0 || line.data[0] == '#' || line.data[0] == '!')
            continue;
        g_string_truncate(joined, 0);
        for (; ends_in_escape(line); line = without_trailing_blanks(take_line(&cursor)), lines_read++)
            g_string_append_len(joined, line.data, line.size - 1);
        g_string_append_len(joined, line.data, line.size);
        if (starts_with_base64(joined->str)) {
            LOG_LIMITED(LEVEL_WARN,
                        "Line %d of a property file looks like a part of a key or certificate, and is ignored. To "
                        "continue a value, end each line with a backslash",
                        first_line);
        } else if (!add_entry(properties, joined->str, first_line)) {
            fail(error, ERROR_MALFORMED, CAUSE("line %d has a \\u escape that stands for no character", first_line),
                 REMEDY("Write four hexadecimal digits after \\u, or double the backslash."));
            return NULL;
        }
    }
    return g_steal_pointer(&properties);
}

/* Reads at most one byte past the limit, so that an endless file is refused as quickly as a large one. */
static char *read_bounded(const char *path, size_t *size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = g_malloc(PROPERTIES_MAX_FILE_BYTES + 1);
    *size = fread(text, 1, PROPERTIES_MAX_FILE_BYTES + 1, file);
    int cause = errno;
    if (ferror(file))
        g_clear_pointer(&text, g_free);
    fclose(file);
    errno = cause;
    return text;
}

Properties *properties_load(const char *path, GError **error)
{
    size_t size;
    g_autofree char *text = read_bounded(path, &size);
    if (!text) {
        fail(error, ERROR_CONFIG, CAUSE("cannot read %s: %s", path, g_strerror(errno)),
             REMEDY("Name a properties file that this user may read."));
        return NULL;
    }
    if (size > PROPERTIES_MAX_FILE_BYTES) {
        fail(error, ERROR_CONFIG,
             CAUSE("%s is over the limit of %d bytes for a properties file", path, PROPERTIES_MAX_FILE_BYTES),
             REMEDY("Check that it is the file you meant."));
        return NULL;
    }
    Properties *properties = properties_parse((Str){text, size}, error);
    if (!properties)
        g_prefix_error(error, "%s: ", path);
    return properties;
}
