/* The protocol is one datagram, and libsystemd would bring five more libraries into every broker's memory. */
#include "broker/service_manager.h"

#include <errno.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/logging.h"

void service_manager_notify(const char *state)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    if (!path)
        return;
    struct sockaddr_un address = {AF_UNIX};
    size_t size = MIN(g_strlcpy(address.sun_path, path, sizeof address.sun_path), sizeof address.sun_path);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sendto(sender, state, strlen(state), MSG_DONTWAIT, &address, offsetof(struct sockaddr_un, sun_path) + size) < 0)
        LOG_WARN("Cannot tell the service manager at %s of %s: %s", path, state, g_strerror(errno));
    if (sender >= 0)
        close(sender);
}
