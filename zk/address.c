#include "zk/address.h"

#include <netdb.h>

enum { DEFAULT_PORT = 2181 };

static bool parse_server(Arena *arena, const char *text, ZkServer *server)
{
    const char *port = strrchr(text, ':');
    if (g_str_has_suffix(text, "]"))
        port = NULL;
    Str host = {text, port ? (size_t)(port - text) : strlen(text)};
    if (host.size >= 2 && host.data[0] == '[' && host.data[host.size - 1] == ']')
        host = (Str){host.data + 1, host.size - 2};

    gint64 number = DEFAULT_PORT;
    if (host.size == 0 || (port && !g_ascii_string_to_signed(port + 1, 10, 1, UINT16_MAX, &number, NULL)))
        return false;
    *server = (ZkServer){arena_cstr(arena, host), (int32_t)number};
    return true;
}

static bool is_legal_chroot(const char *chroot)
{
    g_auto(GStrv) names = g_strsplit(chroot, "/", -1);
    for (size_t i = 1; names[0] && names[i]; i++)
        if (!*names[i] || g_str_equal(names[i], ".") || g_str_equal(names[i], ".."))
            return false;
    return true;
}

static bool refuse(const char *text, const char *part, const char *kind, GError **error)
{
    return fail(error, ERROR_CONFIG, CAUSE("In the ZooKeeper address \"%s\", \"%s\" is not a %s", text, part, kind),
                REMEDY("Write it as host:port,host:port/chroot, with any chroot once, at the end."));
}

bool zk_address_parse(Arena *arena, const char *text, ZkAddress *address, GError **error)
{
    const char *slash = strchrnul(text, '/');
    char *chroot = g_strchomp(arena_cstr(arena, str_of(slash)));
    if (g_str_has_suffix(chroot, "/"))
        chroot[strlen(chroot) - 1] = '\0';
    if (!is_legal_chroot(chroot))
        return refuse(text, slash, "path", error);
    address->chroot = chroot;

    g_auto(GStrv) servers = g_strsplit(arena_cstr(arena, (Str){text, (size_t)(slash - text)}), ",", -1);
    ARENA_ARRAY_RESERVE(arena, &address->servers, g_strv_length(servers));
    for (char **server = servers; *server; server++)
        if (*g_strstrip(*server) && !parse_server(arena, *server, ARRAY_PUSH(&address->servers, (ZkServer){0})))
            return refuse(text, *server, "host and port", error);
    return address->servers.count > 0 || refuse(text, "", "host and port", error);
}

/* Appends to `addresses`, and returns the status of getaddrinfo(). */
static int look_up(const char *host, GPtrArray *addresses)
{
    struct addrinfo *found;
    int result = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result != 0)
        return result;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        char numeric[NI_MAXHOST];
        if (getnameinfo(entry->ai_addr, entry->ai_addrlen, numeric, sizeof numeric, NULL, 0, NI_NUMERICHOST) == 0)
            g_ptr_array_add(addresses, g_strdup(numeric));
    }
    freeaddrinfo(found);
    return 0;
}

ZkServers *zk_address_resolve(const ZkAddress *address, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, g_free);
    int result = 0;
    FOR_EACH (server, address->servers) {
        g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
        result = look_up(server->host, addresses);
        for (guint i = 0; i < addresses->len; i++) {
            char *entry = g_strdup_printf("%s:%d", (const char *)addresses->pdata[i], server->port);
            g_string_append_printf(list, "%s%s", list->len ? "," : "", entry);
            g_hash_table_insert(hosts, entry, g_strdup(server->host));
        }
    }
    if (list->len > 0)
        return g_memdup2(&(ZkServers){g_strdup(list->str), g_steal_pointer(&hosts)}, sizeof(ZkServers));
    const char *last_host = address->servers.items[address->servers.count - 1].host;
    fail(error, ERROR_ZOOKEEPER, CAUSE("the name \"%s\" does not resolve (%s)", last_host, gai_strerror(result)),
         NO_REMEDY);
    return NULL;
}

void zk_servers_free(ZkServers *servers)
{
    g_free(servers->list);
    g_hash_table_unref(servers->hosts);
    g_free(servers);
}

char *zk_confirmed_name(const char *address)
{
    struct addrinfo *found;
    if (getaddrinfo(address, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
        return NULL;
    char name[NI_MAXHOST];
    int result = getnameinfo(found->ai_addr, found->ai_addrlen, name, sizeof name, NULL, 0, NI_NAMEREQD);
    freeaddrinfo(found);
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    return result == 0 && look_up(name, addresses) == 0 &&
                   g_ptr_array_find_with_equal_func(addresses, address, g_str_equal, NULL)
               ? g_strdup(name)
               : NULL;
}
