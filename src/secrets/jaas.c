#include "secrets/jaas.h"

#include <sys/stat.h>

#include "base/error.h"
#include "secrets/jvm_options.h"

#define MAX_FILE_BYTES (16 * MIB)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Any other token is its own character. */
enum { TOKEN_END = -1, TOKEN_TEXT = -2, TOKEN_UNCLOSED_QUOTE = -3 };

typedef struct {
    Arena *arena;
    const char *at, *end;
    int line;
    bool is_file;
    const Properties *variables;

    int token;
    const char *text; /* of a TOKEN_TEXT: a word, or what was in quotes */
} Reader;

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || (c && strchr("$_-*.", c)) || (uint8_t)c >= 0x80;
}

static bool is_at(const Reader *reader, const char *text)
{
    return (size_t)(reader->end - reader->at) >= strlen(text) && memcmp(reader->at, text, strlen(text)) == 0;
}

static bool is_at_line_end(const Reader *reader)
{
    return reader->at == reader->end || *reader->at == '\n' || *reader->at == '\r';
}

static void step(Reader *reader)
{
    reader->line += *reader->at++ == '\n';
}

/* To Java a single slash starts a comment too. */
static void skip_blanks_and_comments(Reader *reader)
{
    while (reader->at < reader->end) {
        if (is_at(reader, "/*")) {
            for (reader->at += 2; reader->at < reader->end && !is_at(reader, "*/");)
                step(reader);
            reader->at += reader->at < reader->end ? 2 : 0;
        } else if (*reader->at == '/') {
            while (!is_at_line_end(reader))
                reader->at++;
        } else if ((uint8_t)*reader->at <= ' ') {
            step(reader);
        } else {
            return;
        }
    }
}

static bool is_at_octal_digit(const Reader *reader)
{
    return reader->at < reader->end && *reader->at >= '0' && *reader->at <= '7';
}

static void read_escape(Reader *reader, GString *text)
{
    if (is_at_octal_digit(reader)) {
        gunichar code = 0;
        for (int digits = *reader->at <= '3' ? 3 : 2; digits > 0 && is_at_octal_digit(reader); digits--)
            code = code * 8 + (*reader->at++ - '0');
        g_string_append_unichar(text, code);
        return;
    }
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const char *letter = memchr(letters, *reader->at, sizeof letters - 1);
    g_string_append_c(text, letter ? meanings[letter - letters] : *reader->at);
    step(reader);
}

static void read_quoted(Reader *reader)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *reader->at++;
    while (!is_at_line_end(reader) && *reader->at != quote) {
        char c = *reader->at++;
        if (c == '\\' && reader->at < reader->end)
            read_escape(reader, text);
        else
            g_string_append_c(text, c);
    }
    /* Java lets the end of a line close the quote. */
    reader->token = reader->at < reader->end ? TOKEN_TEXT : TOKEN_UNCLOSED_QUOTE;
    reader->at += !is_at_line_end(reader);
    reader->text = arena_cstr(reader->arena, (Str){text->str, text->len});
}

static void advance(Reader *reader)
{
    skip_blanks_and_comments(reader);
    const char *start = reader->at;
    if (start == reader->end) {
        reader->token = TOKEN_END;
    } else if (*start == '"' || *start == '\'') {
        read_quoted(reader);
    } else if (is_word_character(*start)) {
        while (reader->at < reader->end && is_word_character(*reader->at))
            reader->at++;
        reader->token = TOKEN_TEXT;
        reader->text = arena_cstr(reader->arena, (Str){start, reader->at - start});
    } else {
        reader->token = *reader->at++;
    }
}

static bool complain(const Reader *reader, const char *expected, GError **error)
{
    const char *place = reader->is_file ? arena_printf(reader->arena, "line %d", reader->line).data : "the entry";
    if (reader->token == TOKEN_UNCLOSED_QUOTE)
        return fail(error, ERROR_CONFIG, CAUSE("%s opens a quote and does not close it", place), NO_REMEDY);
    return fail(error, ERROR_CONFIG, CAUSE("%s lacks %s", place, expected),
                REMEDY("An entry reads: <login module> required <option>=\"<value>\" ...;"));
}

static bool take(Reader *reader, int token, const char *expected, GError **error)
{
    if (reader->token != token)
        return complain(reader, expected, error);
    advance(reader);
    return true;
}

static const char *take_text(Reader *reader, const char *expected, GError **error)
{
    const char *text = reader->text;
    return take(reader, TOKEN_TEXT, expected, error) ? text : NULL;
}

static const char *variable_value(const Reader *reader, const char *name)
{
    return properties_get(reader->variables, name)
               ?: g_str_equal(name, "/") || g_str_equal(name, "file.separator") ? "/"
              : g_str_equal(name, "user.home")                                  ? g_get_home_dir()
              : g_str_equal(name, "user.name")                                  ? g_get_user_name()
                                                                                : NULL;
}

/* Replaces each ${name} of the current token. Java leaves ${{...}} and an unclosed ${ as they are. */
static bool expand_variables(Reader *reader, GError **error)
{
    g_autoptr(GString) expanded = g_string_new(NULL);
    const char *rest = reader->text;
    for (const char *open; (open = strstr(rest, "${"));) {
        bool is_literal = open[2] == '{';
        const char *close = strstr(open, is_literal ? "}}" : "}");
        if (!close)
            break;
        g_string_append_len(expanded, rest, (is_literal ? close + 1 : open) - rest);
        rest = close + 1;
        if (is_literal)
            continue;
        g_autofree char *name = g_strndup(open + 2, close - open - 2);
        const char *value = variable_value(reader, name);
        if (!value)
            return fail(error, ERROR_CONFIG, CAUSE("line %d uses a ${variable} that has no value", reader->line),
                        REMEDY("Give it one in KAFKA_OPTS, as -Dname=value."));
        g_string_append(expanded, value);
    }
    reader->text = arena_printf(reader->arena, "%s%s", expanded->str, rest).data;
    return true;
}

static bool is_at_control_flag(const Reader *reader)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags) && reader->token == TOKEN_TEXT; i++)
        if (g_ascii_strcasecmp(reader->text, flags[i]) == 0)
            return true;
    return false;
}

static bool read_option(Reader *reader, Properties *options, GError **error)
{
    const char *name = take_text(reader, "an option, or the ';' that ends an entry", error);
    if (!name || !take(reader, '=', "the '=' after an option's name, or the ';' that ends an entry", error))
        return false;
    if (reader->is_file && reader->token == TOKEN_TEXT && !expand_variables(reader, error))
        return false;
    const char *value = take_text(reader, "an option's value, in double quotes", error);
    if (value)
        properties_set(options, name, value);
    return value != NULL;
}

static bool read_entry(Reader *reader, JaasEntry *entry, GError **error)
{
    Properties *options = properties_new();
    arena_defer(reader->arena, (GDestroyNotify)properties_free, options);
    *entry = (JaasEntry){take_text(reader, "the name of a login module", error), options};
    if (!entry->module)
        return false;
    if (!is_at_control_flag(reader))
        return complain(reader, "one of required, requisite, sufficient and optional after the login module", error);
    for (advance(reader); reader->token != ';';)
        if (!read_option(reader, options, error))
            return false;
    advance(reader);
    return true;
}

static bool read_section(Reader *reader, JaasSection *section, GError **error)
{
    if (!take(reader, '{', "the '{' after a section's name", error))
        return false;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(JaasEntry));
    while (reader->token != '}') {
        JaasEntry entry;
        if (reader->token == TOKEN_END)
            return complain(reader, "the '};' that ends a section", error);
        if (!read_entry(reader, &entry, error))
            return false;
        g_array_append_val(entries, entry);
    }
    advance(reader);
    *section = (JaasSection){arena_copy(reader->arena, entries->data, entries->len * sizeof(JaasEntry)), entries->len};
    return take(reader, ';', "the ';' after a section's '}'", error);
}

bool jaas_parse_setting(Arena *arena, const char *text, JaasSection *section, GError **error)
{
    Reader reader = {arena, text, text + strlen(text)};
    advance(&reader);
    ARENA_ARRAY_INIT(arena, section, 1);
    return read_entry(&reader, section->items, error) &&
           (reader.token == TOKEN_END ||
            fail(error, ERROR_CONFIG, CAUSE("something follows the ';' that ends the entry"),
                 REMEDY("The setting takes one login module.")));
}

bool jaas_parse_file(Arena *arena, Str text, const Properties *variables, const char *name, JaasSection *section,
                     GError **error)
{
    Reader reader = {arena, text.data, text.data + text.size, .line = 1, .is_file = true, .variables = variables};
    if (is_at(&reader, BYTE_ORDER_MARK))
        reader.at += strlen(BYTE_ORDER_MARK);
    if (memchr(text.data, '\0', text.size))
        return fail(error, ERROR_CONFIG, CAUSE("it is not text in UTF-8"), REMEDY("Save it in that encoding."));

    *section = (JaasSection){0};
    for (advance(&reader); reader.token != TOKEN_END;) {
        int line = reader.line;
        JaasSection entries;
        const char *found = take_text(&reader, "the name of a section", error);
        if (!found || !read_section(&reader, &entries, error))
            return false;
        if (!g_str_equal(found, name))
            continue;
        if (section->count > 0)
            return fail(error, ERROR_CONFIG, CAUSE("line %d starts a second section %s", line, name),
                        REMEDY("Put their entries into one."));
        *section = entries;
    }
    return true;
}

static bool read_file(Arena *arena, const char *path, Str *text, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || (size_t)status.st_size > MAX_FILE_BYTES))
        return fail(error, ERROR_CONFIG, CAUSE("it is not a file of at most %zu MiB", MAX_FILE_BYTES / MIB), NO_REMEDY);
    char *contents;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &contents, &text->size, &cause))
        return fail(error, ERROR_CONFIG, CAUSE("%s", cause->message),
                    REMEDY("Check -D" JAAS_FILE_PROPERTY " in KAFKA_OPTS."));
    arena_defer(arena, g_free, contents);
    text->data = contents;
    return true;
}

bool jaas_load(Arena *arena, const char *name, JaasSection *section, GError **error)
{
    *section = (JaasSection){0};
    const char *path = jvm_property(JAAS_FILE_PROPERTY);
    if (!path)
        return true;
    /* Java takes a second '=' to mean "and no other file", and a URL as well as a path. */
    path += *path == '=';
    g_autofree char *of_url = g_filename_from_uri(path, NULL, NULL);
    path = of_url ?: path;

    Str text;
    if (read_file(arena, path, &text, error) && jaas_parse_file(arena, text, jvm_properties(), name, section, error))
        return true;
    g_prefix_error(error, "Cannot read the JAAS file %s: ", path);
    return false;
}

const char *jaas_option(JaasSection section, const char *module, const char *name)
{
    FOR_EACH (entry, section) {
        const char *value = properties_get(entry->options, name);
        if (value && (!module || g_str_equal(entry->module, module)))
            return value;
    }
    return NULL;
}
