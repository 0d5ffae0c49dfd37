#include "config/connection_limits.h"

#include "base/error.h"
#include "config/server_file.h"

const char *host_limits_parse(Arena *arena, const char *text, HostLimits *limits)
{
    g_auto(GStrv) items = setting_split_list(text);
    ARENA_ARRAY_RESERVE(arena, limits, g_strv_length(items));
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        char *colon = strrchr(*item, ':');
        gint64 count;
        if (!colon || colon == *item || !g_ascii_string_to_signed(g_strchug(colon + 1), 10, 0, INT32_MAX, &count, NULL))
            return arena_printf(arena, "\"%.255s\" is not of the form host:count", *item).data;
        char *host = g_strchomp(arena_cstr(arena, (Str){*item, (size_t)(colon - *item)}));
        if (host[strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._:%[]")])
            return arena_printf(arena, "\"%.255s\" is not a host name or an address", host).data;
        ARRAY_PUSH(limits, (HostLimit){host, (int32_t)count});
    }
    return NULL;
}

int32_t listener_limit(const ScopedSettings *settings, const char *name)
{
    const Property *line = scoped_find(settings, name);
    return line && !g_str_equal(line->name, name) ? (int32_t)scoped_number(settings, name) : INT32_MAX;
}

bool connection_limits_check(const BrokerConfig *config, GError **error)
{
    return config->max_connections_per_ip > 0 || *config->max_connections_per_ip_overrides ||
           server_file_refuse(config, "max.connections.per.ip", error, CAUSE("nobody could connect"),
                              REMEDY("Name those who may in max.connections.per.ip.overrides, or raise it."));
}
