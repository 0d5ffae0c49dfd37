#include "tools/console/settings.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/logging.h"

Properties *settings_gather(const Options *options, const char *file_flag, const char *pair_flag, GError **error)
{
    const char *path = options_get(options, file_flag);
    g_autoptr(Properties) settings = path ? properties_load(path, error) : properties_new();
    for (const char *const *pair = options_all(options, pair_flag); settings && *pair; pair++) {
        if (!properties_set_pair(settings, *pair)) {
            fail(error, ERROR_CONFIG, CAUSE("--%s cannot use \"%s\"", pair_flag, *pair), REMEDY("Write name=value."));
            return NULL;
        }
    }
    return g_steal_pointer(&settings);
}

void settings_default(Properties *settings, const char *name, const char *value)
{
    if (!properties_get(settings, name))
        properties_set(settings, name, value);
}

void settings_set_number(Properties *settings, const char *name, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, value);
    properties_set(settings, name, text);
}

bool settings_get_number(const Properties *settings, const char *name, int64_t *value, GError **error)
{
    const char *text = properties_get(settings, name);
    return !text || g_ascii_string_to_signed(text, 10, 0, INT64_MAX, value, NULL) ||
           fail(error, ERROR_CONFIG, CAUSE("Invalid value %s for configuration %s", text, name),
                REMEDY("Give a whole number that is not negative."));
}

char *settings_take_text(Properties *unread, const char *name, const char *otherwise)
{
    char *text = g_strdup(properties_get(unread, name) ?: otherwise);
    properties_remove(unread, name);
    return text;
}

bool settings_take_switch(Properties *unread, const char *name, bool otherwise)
{
    g_autofree char *text = settings_take_text(unread, name, NULL);
    return text ? g_ascii_strcasecmp(g_strstrip(text), "true") == 0 : otherwise;
}

void settings_warn_of_unread(const Properties *unread)
{
    FOR_EACH_PROPERTY (property, unread)
        LOG_WARN("The property %s is unknown, and has no effect. --help lists the known ones.", property->name);
}
