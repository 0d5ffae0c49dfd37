#include "net/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/error.h"

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

static void set_option(int socket, int level, int option, int value)
{
    setsockopt(socket, level, option, &value, sizeof value);
}

static bool cannot_listen(GError **error, ListenerOrigin origin, int failure)
{
    const char *setting = origin.setting;
    return fail(error, ERROR_NETWORK, CAUSE("Cannot listen on %s: %s", origin.description, g_strerror(failure)),
                failure == EADDRINUSE ? REMEDY("Stop the process that has this port, or choose another in %s.", setting)
                : failure == EACCES
                    ? REMEDY("Choose a port above 1023 in %s.", setting)
                    : REMEDY("In %s, name an address of this machine, or leave the host empty.%s", setting,
                             g_str_equal(setting, "listeners")
                                 ? " An address for clients to use belongs in advertised.listeners."
                                 : ""));
}

/* -1, with errno, on failure. */
static int bind_to(const AddressList *address)
{
    int bound = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bound < 0)
        return -1;
    set_option(bound, SOL_SOCKET, SO_REUSEADDR, true);
    set_option(bound, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(bound, IPPROTO_TCP, TCP_NODELAY, true);
    if (address->ai_family == AF_INET6)
        set_option(bound, IPPROTO_IPV6, IPV6_V6ONLY, false);
    if (bind(bound, address->ai_addr, address->ai_addrlen) == 0)
        return bound;
    int failure = errno;
    close(bound);
    errno = failure;
    return -1;
}

int socket_bind(const char *host, int port, ListenerOrigin origin, GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", port);
    g_autoptr(AddressList) addresses = NULL;
    int status = getaddrinfo(*host ? host : NULL, service,
                             &(AddressList){.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0) {
        fail(error, ERROR_NETWORK, CAUSE("Cannot listen on %s: %s", origin.description, gai_strerror(status)),
             REMEDY("Correct the host in %s, or leave it empty for every interface.", origin.setting));
        return -1;
    }

    /* As in Java, a name means its IPv4 address if it has one, and no name means IPv6's wildcard, which takes both. */
    const int families[] = {*host ? AF_INET : AF_INET6, *host ? AF_INET6 : AF_INET};
    int failure = EAFNOSUPPORT;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const AddressList *address = addresses; address && failure == EAFNOSUPPORT; address = address->ai_next) {
            if (address->ai_family != families[i])
                continue;
            int bound = bind_to(address);
            if (bound >= 0)
                return bound;
            failure = errno;
        }
    }
    cannot_listen(error, origin, failure);
    return -1;
}

bool socket_listen(int socket, int backlog, ListenerOrigin origin, GError **error)
{
    return listen(socket, backlog) == 0 || cannot_listen(error, origin, errno);
}

int socket_local_port(int socket)
{
    struct sockaddr_in6 address = {0}; /* the port is at the same place in both families */
    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}

void socket_set_buffer_sizes(int socket, int send_bytes, int receive_bytes)
{
    if (send_bytes >= 0)
        set_option(socket, SOL_SOCKET, SO_SNDBUF, send_bytes);
    if (receive_bytes >= 0)
        set_option(socket, SOL_SOCKET, SO_RCVBUF, receive_bytes);
}

void socket_set_timeout(int socket, int option, int64_t timeout_ms)
{
    timeout_ms = CLAMP(timeout_ms, 1, INT32_MAX); /* zero would mean no timeout */
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout);
}

AddressText socket_address_format(const struct sockaddr_storage *address)
{
    char host[INET6_ADDRSTRLEN] = "?";
    char port[8] = "?";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);

    /* A listener on every interface sees an IPv4 peer as "::ffff:10.1.2.3". */
    const char *shown = strchr(host, '.') && strchr(host, ':') ? strrchr(host, ':') + 1 : host;
    AddressText result;
    g_snprintf(result.text, sizeof result.text, strchr(shown, ':') ? "[%s]:%s" : "%s:%s", shown, port);
    return result;
}

AddressText socket_host_format(const struct sockaddr_storage *address)
{
    AddressText result = socket_address_format(address);
    if (result.text[0] != '[') {
        *strrchr(result.text, ':') = '\0';
        return result;
    }
    const uint16_t *words = ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr16;
    g_snprintf(result.text, sizeof result.text, "%x:%x:%x:%x:%x:%x:%x:%x", ntohs(words[0]), ntohs(words[1]),
               ntohs(words[2]), ntohs(words[3]), ntohs(words[4]), ntohs(words[5]), ntohs(words[6]), ntohs(words[7]));
    return result;
}

bool socket_address_is_loopback(const struct sockaddr_storage *address)
{
    AddressText formatted = socket_address_format(address);
    return g_str_has_prefix(formatted.text, "127.") || g_str_has_prefix(formatted.text, "[::1]");
}
