#include "net/hosts.h"

#include <netdb.h>
#include <string.h>

#include "net/socket.h"

char **host_addresses(const char *host)
{
    bool has_brackets = host[0] == '[' && g_str_has_suffix(host, "]");
    g_autofree char *bare = has_brackets ? g_strndup(host + 1, strlen(host) - 2) : g_strdup(host);
    struct addrinfo *found;
    if (bare[strspn(bare, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._:")] ||
        getaddrinfo(bare, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return NULL;

    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        struct sockaddr_storage address = {0};
        memcpy(&address, each->ai_addr, each->ai_addrlen);
        AddressText formatted = socket_host_format(&address);
        g_strv_builder_add(addresses, formatted.text);
    }
    freeaddrinfo(found);
    return g_strv_builder_end(addresses);
}
