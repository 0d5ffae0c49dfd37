#include "config/broker_rules.h"

#include <inttypes.h>

#include "base/error.h"
#include "config/connection_limits.h"
#include "config/overlay.h"
#include "config/scoped.h"
#include "config/setting_reach.h"
#include "config/stored_passwords.h"

#define REFUSE(error, ...) (g_set_error(error, ODRADEK_ERROR, ERROR_CONFIG, __VA_ARGS__), false)

static Properties *news_in(const Properties *after, const Properties *before)
{
    Properties *news = properties_new();
    FOR_EACH_PROPERTY (property, after)
        if (g_strcmp0(properties_get(before, property->name), property->value) != 0)
            properties_set(news, property->name, property->value);
    return news;
}

static bool is_read_only(const char *name)
{
    const Setting *setting = setting_find(SCOPE_BROKER, name);
    return setting && setting_is_read_only(setting);
}

static bool refuse_any(const Properties *news, bool (*is_refused)(const char *name), const char *cause, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_PROPERTY (property, news)
        if (is_refused(property->name))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", property->name);
    return names->len == 0 || REFUSE(error, "%s: Set(%s)", cause, names->str);
}

static bool check_value(Arena *arena, const Property *property, GError **error)
{
    const Setting *setting = setting_named_by(property->name);
    if (!setting)
        return true;
    SettingValue value;
    const char *complaint = setting_parse(arena, setting, SCOPE_BROKER, property->value, &value);
    if (complaint)
        return REFUSE(error, "Invalid value %.1000s for configuration %s: %s", value.text, setting->name, complaint);
    if (g_str_equal(setting->name, "log.retention.ms") && value.number == 0)
        return REFUSE(error,
                      "requirement failed: log.retention.ms must be unlimited (-1) or, greater than or equal to 1");
    return true;
}

bool broker_settings_check(DynamicLayer which, const Properties *before, const Properties *after, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Properties) news = news_in(after, before);
    if (!refuse_any(news, is_read_only, "Cannot update these configs dynamically", error) ||
        !refuse_any(news, setting_lacks_listener, LISTENER_IS_LACKING, error))
        return false;
    FOR_EACH_PROPERTY (property, news) {
        if (which == DYNAMIC_ALL_BROKERS && is_stored_as_password(property->name))
            return REFUSE(error, "Password config can be defined only at broker level: %.255s", property->name);
        if (!check_value(&arena, property, error))
            return false;
    }
    return which == DYNAMIC_THIS_BROKER ||
           refuse_any(news, setting_is_for_one_broker,
                      "Cannot update these configs at default cluster level, broker id must be specified", error);
}

static bool check_effect(const char *name, GError **error)
{
    const char *reason = setting_why_not_dynamic(name);
    if (!reason)
        return true;
    const Setting *of_topics = setting_find(SCOPE_TOPIC, name);
    const char *meant = setting_find(SCOPE_BROKER, name) ? NULL
                        : of_topics                      ? of_topics->name
                                                         : setting_suggest(SCOPE_BROKER, name);
    return fail(error, ERROR_CONFIG, CAUSE("%.255s would have no effect: %s", name, reason),
                meant ? REMEDY("Did you mean %s?", meant) : NO_REMEDY);
}

static bool check_age(Arena *arena, const Property *property, const Ibp *ibp, GError **error)
{
    const Setting *setting = setting_named_by(property->name);
    SettingValue value;
    const char *complaint = setting_parse(arena, setting, SCOPE_BROKER, property->value, &value)
                                ?: setting_why_too_new(arena, setting, value, ibp);
    return !complaint ||
           REFUSE(error, "Invalid value %s for configuration %s: %s", value.text, setting->name, complaint);
}

static int32_t thread_count(const BrokerConfig *config, const Setting *setting)
{
    int32_t count;
    memcpy(&count, (const char *)config + setting->broker_field.offset, sizeof count);
    return count;
}

static bool check_thread_counts(const BrokerConfig *current, const BrokerConfig *wanted, GError **error)
{
    FOR_EACH (setting, all_settings) {
        if (!setting->is_thread_count)
            continue;
        int64_t now = thread_count(current, setting), then = thread_count(wanted, setting);
        int64_t least = MAX(now / 2, 1), most = MAX(now * 2, 1);
        if (then != now && (then < least || then > most))
            return REFUSE(error,
                          "%s is %" PRId64 ", and one change may at most halve or double it: to between %" PRId64
                          " and %" PRId64 ", not to %" PRId64,
                          setting->name, now, least, most, then);
    }
    return true;
}

static int32_t port_of(EndpointArray endpoints, const char *listener)
{
    const Endpoint *endpoint = endpoints_find(endpoints, listener);
    return endpoint ? endpoint->port : -1;
}

/* Nobody could reach the broker afterwards, not even to undo the change. */
static bool check_ports_left_behind(const BrokerConfig *current, const BrokerConfig *wanted, GError **error)
{
    FOR_EACH (told, wanted->advertised_listeners)
        if (told->port != 0 && told->port == port_of(current->advertised_listeners, told->listener) &&
            told->port == port_of(current->listeners, told->listener) &&
            told->port != port_of(wanted->listeners, told->listener))
            return fail(error, ERROR_CONFIG,
                        CAUSE("%s would leave port %d, which is still advertised", told->listener, told->port),
                        REMEDY("Change advertised.listeners in the same request."));
    return true;
}

static bool check_protocols_stay(const BrokerConfig *current, const BrokerConfig *wanted, GError **error)
{
    FOR_EACH (listener, wanted->listeners) {
        const Endpoint *before = endpoints_find(current->listeners, listener->listener);
        if (before && before->protocol != listener->protocol)
            return REFUSE(error, "Security protocol cannot be updated for existing listener %s", listener->listener);
    }
    return true;
}

/* `name` is that of a line which differs between the two. */
static bool changes_login(const char *name, const Endpoint *listener, const BrokerConfig *current,
                          const BrokerConfig *wanted)
{
    const Setting *setting = setting_named_by(name);
    if (!setting || !setting_varies_by_mechanism(setting) || !security_protocol_has_sasl(listener->protocol))
        return false;
    if (!g_str_equal(name, setting->name))
        return setting_is_for_listener(name, listener->listener);
    return g_strcmp0(scoped_text(&(ScopedSettings){{current->written}, listener->listener}, name),
                     scoped_text(&(ScopedSettings){{wanted->written}, listener->listener}, name)) != 0;
}

/* A listener reads the settings of SASL only when it opens. */
static bool check_logins_stay(const BrokerConfig *current, const BrokerConfig *wanted, GError **error)
{
    g_autoptr(Properties) changed = news_in(wanted->written, current->written);
    g_autoptr(Properties) outdated = news_in(current->written, wanted->written);
    FOR_EACH_PROPERTY (property, outdated)
        properties_set(changed, property->name, "");
    FOR_EACH (listener, wanted->listeners)
        FOR_EACH_PROPERTY (property, endpoints_find(current->listeners, listener->listener) ? changed : NULL)
            if (changes_login(property->name, listener, current, wanted))
                return REFUSE(error,
                              "Configs cannot be updated dynamically for existing listener ListenerName(%s), which has "
                              "read %.255s: restart broker or create a new listener for update",
                              listener->listener, property->name);
    return true;
}

const BrokerConfig *broker_settings_try(Arena *arena, DynamicConfig *dynamic, DynamicLayer which,
                                        const Properties *before, const Properties *after, GError **error)
{
    if (!broker_settings_check(which, before, after, error))
        return NULL;
    g_autoptr(Properties) news = news_in(after, before);
    BrokerLayers layers = dynamic_config_layers(dynamic, arena);
    FOR_EACH_PROPERTY (property, news)
        if (!check_effect(property->name, error) || !check_age(arena, property, layers.file->ibp, error))
            return NULL;

    *(which == DYNAMIC_THIS_BROKER ? &layers.this_broker : &layers.all_brokers) = after;
    const BrokerConfig *wanted = config_overlay(arena, &layers, error);
    const BrokerConfig *current = dynamic_config_current(dynamic, arena);
    return wanted && connection_limits_check(wanted, error) && check_thread_counts(current, wanted, error) &&
                   check_ports_left_behind(current, wanted, error) && check_protocols_stay(current, wanted, error) &&
                   check_logins_stay(current, wanted, error)
               ? wanted
               : NULL;
}
