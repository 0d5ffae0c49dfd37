/* setting_value.c - reads and spells values as Kafka does. Clients see the complaints, so they keep its wording. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/connection_limits.h"
#include "config/setting.h"
#include "protocol/ibp.h"

char **setting_split_list(const char *text)
{
    char **items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

static const char *check_bounds(Arena *arena, const Setting *setting, bool is_below, bool is_above)
{
    if (setting->is_bounded && is_below)
        return arena_printf(arena, "Value must be at least %" PRId64, setting->min).data;
    if (setting->is_bounded && is_above)
        return arena_printf(arena, "Value must be no more than %" PRId64, setting->max).data;
    return NULL;
}

static const char *parse_boolean(const char *text, SettingValue *value)
{
    value->number = g_ascii_strcasecmp(text, "true") == 0;
    if (!value->number && g_ascii_strcasecmp(text, "false") != 0)
        return "Expected value to be either true or false";
    value->text = value->number ? "true" : "false";
    return NULL;
}

static const char *parse_integer(Arena *arena, const Setting *setting, SettingScope scope, const char *text,
                                 SettingValue *value)
{
    ConfigType type = setting->type;
    int64_t most = type == CONFIG_SHORT ? INT16_MAX : type == CONFIG_INT ? INT32_MAX : INT64_MAX;
    gint64 number;
    if (!g_ascii_string_to_signed(text, 10, -most - 1, most, &number, NULL))
        return type == CONFIG_SHORT ? "Not a number of type SHORT"
               : type == CONFIG_INT ? "Not a number of type INT"
                                    : "Not a number of type LONG";
    *value = (SettingValue){arena_printf(arena, "%" PRId64, number).data, number};

    if (setting->form == FORM_GZIP_LEVEL && number != -1 && (number < 1 || number > 9))
        return "Value must be between 1 and 9 or equal to -1";
    /* A broker takes any negative time for "forever"; a topic takes only -1. */
    if (scope == SCOPE_BROKER && strcmp(setting->name, "log.retention.ms") == 0)
        return NULL;
    return check_bounds(arena, setting, (number < setting->min), (number > setting->max));
}

const char *setting_spell_double(Arena *arena, double number)
{
    bool is_plain = number == 0 || (fabs(number) >= 1e-3 && fabs(number) < 1e7);
    char text[G_ASCII_DTOSTR_BUF_SIZE], format[sizeof "%.00f"];
    for (uint8_t decimals = 1; decimals <= DBL_DECIMAL_DIG + 3; decimals++) {
        snprintf(format, sizeof format, "%%.%d%c", decimals, is_plain ? 'f' : 'E');
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, number), NULL) == number)
            break;
    }
    const char *exponent = strchr(text, 'E');
    return exponent ? arena_printf(arena, "%.*sE%ld", (int)(exponent - text), text, strtol(exponent + 1, NULL, 10)).data
                    : arena_cstr(arena, str_of(text));
}

static const char *parse_double(Arena *arena, const Setting *setting, const char *text, SettingValue *value)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return "Not a number of type DOUBLE";
    value->text = setting_spell_double(arena, number);
    value->real = number;
    return check_bounds(arena, setting, (number < (double)setting->min), (number > (double)setting->max));
}

static const char *check_choice(Arena *arena, const Setting *setting, const char *text, SettingValue *value)
{
    if (!setting->choices)
        return NULL;
    g_auto(GStrv) choices = setting_split_list(setting->choices);
    if (g_strv_contains((const char *const *)choices, text))
        return NULL;
    value->text = arena_cstr(arena, str_of(text));
    return arena_printf(arena, "String must be one of: %s", setting->choices).data;
}

static bool is_replica(const char *item)
{
    size_t partition = strspn(item, G_CSET_DIGITS);
    size_t broker = item[partition] == ':' ? strspn(item + partition + 1, G_CSET_DIGITS) : 0;
    return partition > 0 && broker > 0 && !item[partition + 1 + broker];
}

static const char *check_replicas(Arena *arena, const Setting *setting, char **items, SettingValue *value)
{
    g_autofree char *run_together = g_strjoinv("", items);
    char **item = items;
    while (*item && (!**item || is_replica(*item)))
        item++;
    if (!*item || strcmp(run_together, "*") == 0)
        return NULL;
    g_autofree char *listed = g_strjoinv(", ", items);
    value->text = arena_printf(arena, "[%s]", listed).data;
    return arena_printf(arena,
                        "%s must be the literal '*' or a list of replicas in the following format: "
                        "[partitionId]:[brokerId],[partitionId]:[brokerId],...",
                        setting->topic_name)
        .data;
}

static const char *parse_list(Arena *arena, const Setting *setting, const char *text, SettingValue *value)
{
    g_auto(GStrv) items = setting_split_list(text);
    g_autofree char *joined = g_strjoinv(",", items);
    value->text = arena_cstr(arena, str_of(joined));
    if (setting->form == FORM_REPLICAS)
        return check_replicas(arena, setting, items, value);
    const char *complaint = NULL;
    for (char **item = items; *item && !complaint; item++)
        complaint = check_choice(arena, setting, *item, value);
    return complaint;
}

static const char *parse_string(Arena *arena, const Setting *setting, const char *text, SettingValue *value)
{
    value->text = text;
    if (setting->form == FORM_HOST_LIMITS)
        return host_limits_parse(arena, text, &(HostLimits){0});
    if (setting->form == FORM_VERSION && !ibp_parse(text))
        return arena_printf(arena, "Version %s is not a valid version", text).data;
    return check_choice(arena, setting, text, value);
}

const char *setting_why_too_new(Arena *arena, const Setting *setting, SettingValue value, const Ibp *ibp)
{
    bool is_zstd = g_strcmp0(setting->topic_name, "compression.type") == 0 && g_str_equal(value.text, "zstd");
    if (is_zstd ? ibp_allows_zstd(ibp) : setting->form != FORM_VERSION || ibp_parse(value.text) <= ibp)
        return NULL;
    return arena_printf(arena, "A broker as old as inter.broker.protocol.version %s could not start with it", ibp->name)
        .data;
}

const char *setting_parse(Arena *arena, const Setting *setting, SettingScope scope, const char *text,
                          SettingValue *value)
{
    *value = (SettingValue){arena_cstr(arena, str_of(text))};
    if (!text)
        return NULL;
    const char *trimmed = g_strstrip(arena_cstr(arena, str_of(text)));
    switch (setting->type) {
    case CONFIG_BOOLEAN:
        return parse_boolean(trimmed, value);
    case CONFIG_SHORT:
    case CONFIG_INT:
    case CONFIG_LONG:
        return parse_integer(arena, setting, scope, trimmed, value);
    case CONFIG_DOUBLE:
        return parse_double(arena, setting, trimmed, value);
    case CONFIG_LIST:
        return parse_list(arena, setting, trimmed, value);
    default:
        return parse_string(arena, setting, trimmed, value);
    }
}
