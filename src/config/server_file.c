#include "config/server_file.h"

#include "base/invariant.h"
#include "base/logging.h"
#include "config/authorizer_settings.h"
#include "config/setting_reach.h"

static char *place_of(const BrokerConfig *config, const Property *property)
{
    return property->line ? g_strdup_printf("%s, line %d", config->path, property->line) : g_strdup("--override");
}

bool server_file_blame(const BrokerConfig *config, const char *name, GError **error)
{
    const Property *property = properties_find(config->written, name);
    if (!config->path) {
        g_prefix_error(error, "%s=%s: ", name, property ? property->value : "");
    } else if (property) {
        g_autofree char *place = place_of(config, property);
        g_prefix_error(error, "%s: %s=%s: ", place, name, property->value);
    } else {
        g_prefix_error(error, "%s: %s is not set: ", config->path, name);
    }
    return false;
}

bool server_file_refuse(const BrokerConfig *config, const char *name, GError **error, char *cause, char *remedy)
{
    fail(error, ERROR_CONFIG, cause, remedy);
    return server_file_blame(config, name, error);
}

void server_file_note_unused(const BrokerConfig *config, const char *name, const char *reason)
{
    const Property *property = properties_find(config->written, name);
    if (!property || !config->path)
        return;
    g_autofree char *place = place_of(config, property);
    LOG_INFO("%s: %s has no effect: %s", place, name, reason);
}

/* The value stays out of the log, since it may be a secret. */
static void warn_of_unknown(const BrokerConfig *config, const Property *property)
{
    g_autofree char *place = place_of(config, property);
    const char *meant = setting_suggest(SCOPE_BROKER, property->name);
    if (meant)
        LOG_WARN("%s: %s is not a broker setting and is ignored. Did you mean %s?", place, property->name, meant);
    else
        LOG_WARN("%s: %s is not a broker setting and is ignored", place, property->name);
}

static const char *remedy_for(const Setting *setting, const char *text)
{
    if (strchr(text, '#'))
        return "A comment must stand on a line of its own.";
    if (text[0] == '"' || text[0] == '\'')
        return "Write the value without quotes.";
    if (setting->type == CONFIG_INT || setting->type == CONFIG_SHORT || setting->type == CONFIG_LONG)
        return "Write a whole number in range, with no unit or separators.";
    return "Correct it, or remove it to get the default.";
}

/* `name` may have a listener's prefix. */
static bool check_line(BrokerConfig *config, const Setting *setting, const char *name, const char *text, GError **error)
{
    SettingValue value;
    const char *complaint = setting_parse(&config->arena, setting, SCOPE_BROKER, text, &value);
    if (complaint)
        return server_file_refuse(config, name, error, CAUSE("%s", complaint), REMEDY("%s", remedy_for(setting, text)));
    if (!authorizer_check_setting(config, setting->name, error))
        return false;
    if (setting->is_unsafe_to_ignore && *value.text && g_strcmp0(value.text, setting->default_text) != 0)
        return server_file_refuse(
            config, name, error, CAUSE("it is not safe to run without this, but %s", setting_why_unused(setting)),
            REMEDY("Keep this broker on Apache Kafka, or remove the setting if it is not needed."));
    if (setting->effect == NO_PLUG_INS && *value.text)
        LOG_WARN("%s: %s=%s has no effect: %s", config->path, name, value.text, setting_why_unused(setting));
    else if (setting->effect != WORKS)
        server_file_note_unused(config, name, setting_why_unused(setting));
    return true;
}

bool server_file_check_setting(BrokerConfig *config, const Setting *setting, const char *text, GError **error)
{
    return check_line(config, setting, setting->name, text, error);
}

bool server_file_check(BrokerConfig *config, GError **error)
{
    /* First, since whatever else is wrong with such a file follows from this. */
    if (*(properties_get(config->written, "process.roles") ?: ""))
        return server_file_refuse(
            config, "process.roles", error, CAUSE("this file is for KRaft, and Odradek runs with ZooKeeper"),
            REMEDY("Remove process.roles and the controller.* settings, and set zookeeper.connect=localhost:2181."));
    FOR_EACH_PROPERTY (property, config->written) {
        const Setting *setting = setting_named_by(property->name);
        if (!setting)
            warn_of_unknown(config, property);
        else if (!g_str_equal(property->name, setting->name) && !setting_varies_by_listener(setting))
            server_file_note_unused(config, property->name, setting_why_not_dynamic(property->name));
        else if (!check_line(config, setting, property->name, property->value, error))
            return false;
    }
    return true;
}

SettingValue server_file_value(BrokerConfig *config, const char *name)
{
    const Setting *setting = setting_find(SCOPE_BROKER, name);
    const char *text = properties_get(config->written, name) ?: setting->default_text;
    SettingValue value;
    const char *complaint = setting_parse(&config->arena, setting, SCOPE_BROKER, text, &value);
    INVARIANT(!complaint);
    return value;
}
