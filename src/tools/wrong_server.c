#include "tools/wrong_server.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/client.h"
#include "client/security.h"
#include "protocol/errors.h"
#include "protocol/messages.h"
#include "zk/address.h"

enum { PROBE_SECONDS = 1, LOGIN_SECONDS = 3 };

/* "srvr" is the one word that ZooKeeper allows by default. Even its refusals name it or the word. */
static bool answers_as_zookeeper(const struct addrinfo *address)
{
    int probe = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    struct timeval patience = {PROBE_SECONDS};
    setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(probe, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    char answer[64] = "";
    bool has_answered = connect(probe, address->ai_addr, address->ai_addrlen) == 0 &&
                        send(probe, "srvr", strlen("srvr"), MSG_NOSIGNAL) > 0 &&
                        recv(probe, answer, sizeof answer - 1, 0) > 0;
    close(probe);
    return has_answered && (strcasestr(answer, "zookeeper") || g_str_has_prefix(answer, "srvr is not executed"));
}

static bool is_zookeeper(const ZkServer *server)
{
    g_autofree char *port = g_strdup_printf("%d", server->port);
    struct addrinfo *addresses;
    if (getaddrinfo(server->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return false;
    const struct addrinfo *address = addresses;
    while (address && !answers_as_zookeeper(address))
        address = address->ai_next;
    freeaddrinfo(addresses);
    return address != NULL;
}

/* Only a listener with SASL gets as far as looking at the mechanism. */
static bool check_needs_no_login(Client *client, int64_t deadline_ms, GError **error)
{
    g_auto(Arena) arena = {0};
    const SaslHandshakeResponse *answer =
        client_call(client, API_SASL_HANDSHAKE, 0, &(SaslHandshakeRequest){STR("")}, deadline_ms, &arena, NULL);
    return !answer || answer->error_code != KAFKA_UNSUPPORTED_SASL_MECHANISM ||
           fail(error, ERROR_AUTHENTICATION, CAUSE("%s wants a login by SASL", client_address(client)),
                REMEDY("Give security.protocol, sasl.mechanism and sasl.jaas.config among the client's settings."));
}

static bool greet(const ZkServer *server, const ClientSecurity *security, int64_t seconds, GError **error)
{
    ClientOptions options = {"odradek-admin", server->host, server->port, .security = security};
    g_autoptr(Client) client = client_new(&options, error);
    int64_t deadline_ms = deadline_after(seconds * 1000);
    return client && client_negotiate(client, API_API_VERSIONS, 0, deadline_ms, error) >= 0 &&
           ((security && security->login) || check_needs_no_login(client, deadline_ms, error));
}

static bool is_broker(const ZkServer *server)
{
    g_autoptr(GError) cause = NULL;
    return greet(server, NULL, PROBE_SECONDS, &cause) || cause->code == ERROR_AUTHENTICATION;
}

/* ZooKeeper's syntax covers both kinds of list. NULL if it is neither. */
static const ZkServer *first_server(Arena *arena, const char *list)
{
    ZkAddress address;
    const char *scheme_end = strstr(list, "://");
    return zk_address_parse(arena, scheme_end ? scheme_end + strlen("://") : list, &address, NULL)
               ? address.servers.items
               : NULL;
}

/* Someone who mixes the two up does so for the whole list, and each silent server would cost a wait. */
static bool first_server_is(bool (*is_of_kind)(const ZkServer *), const char *list)
{
    g_auto(Arena) arena = {0};
    const ZkServer *server = first_server(&arena, list);
    return server && is_of_kind(server);
}

bool check_not_zookeeper(const char *bootstrap_servers, GError **error)
{
    return !first_server_is(is_zookeeper, bootstrap_servers) ||
           fail(error, ERROR_CONFIG, CAUSE("%s is ZooKeeper, not a broker", bootstrap_servers),
                REMEDY(
                    "Give a broker's address, which usually ends in :9092, or use --zookeeper if the command has it."));
}

bool check_not_broker(const char *zookeeper_address, GError **error)
{
    return !first_server_is(is_broker, zookeeper_address) ||
           fail(error, ERROR_CONFIG, CAUSE("%s is a broker, not ZooKeeper", zookeeper_address),
                REMEDY("Give it to --bootstrap-server, or give ZooKeeper's address, which usually ends in :2181."));
}

bool check_not_refused(const char *bootstrap_servers, const struct ClientSecurity *security, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GError) cause = NULL;
    const ZkServer *server = first_server(&arena, bootstrap_servers);
    if (!server || greet(server, security, LOGIN_SECONDS, &cause) || cause->code != ERROR_AUTHENTICATION)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
