/* edits.c - what --alter is asked to set and delete. */
#include "tools/configs/configs.h"

/* Splits wherever `separator` is outside a pair of square brackets. */
static GStrv split_outside_brackets(const char *text, char separator)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    g_autoptr(GString) part = g_string_new(NULL);
    for (bool is_inside = false; *text; text++) {
        is_inside = is_inside ? *text != ']' : *text == '[' && strchr(text, ']');
        if (*text == separator && !is_inside) {
            g_strv_builder_add(parts, part->str);
            g_string_truncate(part, 0);
        } else {
            g_string_append_c(part, *text);
        }
    }
    g_strv_builder_add(parts, part->str);
    return g_strv_builder_end(parts);
}

/* An error shows only the name in `culprit`, since what follows may be a password. */
static bool read_pair(const char *pair, const char *culprit, Properties *added, GError **error)
{
    g_auto(GStrv) sides = split_outside_brackets(pair, '=');
    if (g_strv_length(sides) != 2)
        return fail(error, ERROR_CONFIG,
                    CAUSE("Invalid entity config \"%.*s\": all configs to be added must be in the format \"key=val\"",
                          (int)strcspn(culprit, "="), culprit),
                    REMEDY("Put a value that has commas in brackets, as in cleanup.policy=[compact,delete]."));
    g_auto(GStrv) pieces = g_strsplit_set(sides[1], "[]", -1);
    g_autofree char *value = g_strjoinv("", pieces);
    properties_set(added, g_strstrip(sides[0]), g_strstrip(value));
    return true;
}

static Properties *read_additions(const Options *options, GError **error)
{
    if (options_has(options, "add-config-file"))
        return properties_load(options_get(options, "add-config-file"), error);
    g_autoptr(Properties) added = properties_new();
    if (!options_has(options, "add-config"))
        return g_steal_pointer(&added);
    g_auto(GStrv) pairs = split_outside_brackets(options_get(options, "add-config"), ',');
    for (char **pair = pairs; *pair; pair++) {
        bool follows_last_comma = pair > pairs && !**pair && !pair[1];
        bool is_rest_of_value = pair > pairs && !strchr(*pair, '=');
        if (!follows_last_comma && !read_pair(*pair, is_rest_of_value ? pair[-1] : *pair, added, error))
            return NULL;
    }
    return g_steal_pointer(&added);
}

const ConfigEdit *configs_find_edit(ConfigEditArray edits, const char *name)
{
    FOR_EACH (edit, edits)
        if (str_equal(edit->name, str_of(name)))
            return edit;
    return NULL;
}

bool configs_read_edits(Arena *arena, const Options *options, ConfigEditArray *edits, GError **error)
{
    if (!options_has(options, "add-config") && !options_has(options, "add-config-file") &&
        !options_has(options, "delete-config"))
        return FAIL_WITH(error, "At least one of --add-config, --add-config-file, or --delete-config must be "
                                "specified with --alter");
    g_autoptr(Properties) added = NULL;
    if (!options_forbid_together(options, "add-config", "add-config-file", error) ||
        !(added = read_additions(options, error)))
        return false;
    g_autofree char *joined = g_strjoinv(",", (char **)options_all(options, "delete-config"));
    g_auto(GStrv) deleted = setting_split_list(joined);

    ARENA_ARRAY_RESERVE(arena, edits, properties_count(added) + g_strv_length(deleted));
    FOR_EACH_PROPERTY (property, added) {
        if (property->name[strspn(property->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")])
            return FAIL_WITH(error, "Invalid character found for config key: %s", property->name);
        ARRAY_PUSH(edits, (ConfigEdit){.name = arena_text(arena, property->name),
                                       .config_operation = CONFIG_SET,
                                       .value = arena_text(arena, property->value)});
    }
    for (char **name = deleted; *name; name++) {
        if (properties_find(added, *name))
            return FAIL_WITH(error, "%s is both added and deleted.", *name);
        if (**name && !configs_find_edit(*edits, *name))
            ARRAY_PUSH(edits, (ConfigEdit){.name = arena_text(arena, *name), .config_operation = CONFIG_DELETE});
    }
    return true;
}

bool configs_check_names(const ConfigsJob *job, const Properties *present, GError **error)
{
    bool is_for_loggers = job->type->resource_type == CONFIG_RESOURCE_BROKER_LOGGER;
    g_autoptr(GString) missing = g_string_new(NULL);
    FOR_EACH (edit, job->edits)
        if ((is_for_loggers || edit->config_operation == CONFIG_DELETE) && !properties_find(present, edit->name.data))
            g_string_append_printf(missing, "%s%s", missing->len ? "," : "", edit->name.data);
    if (missing->len == 0)
        return true;
    if (is_for_loggers)
        return fail(error, ERROR_CONFIG, CAUSE("Invalid broker logger(s): %s", missing->str),
                    REMEDY("--describe lists the loggers."));
    return fail(error, ERROR_CONFIG, CAUSE("Invalid config(s): %s", missing->str),
                REMEDY("Only what is set for the %s itself can be deleted.", job->type->singular));
}
