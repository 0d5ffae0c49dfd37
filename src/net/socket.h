/* socket.h - the system calls that set a server's sockets up. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* For errors: what was to listen, and the setting that says where. */
typedef struct {
    const char *description, *setting;
} ListenerOrigin;

/* An empty host means every interface, IPv4 and IPv6. -1 on failure. */
int socket_bind(const char *host, int port, ListenerOrigin origin, GError **error);
bool socket_listen(int socket, int backlog, ListenerOrigin origin, GError **error);
int socket_local_port(int socket);

/* -1 leaves a size to the kernel. */
void socket_set_buffer_sizes(int socket, int send_bytes, int receive_bytes);

/* `option` is SO_RCVTIMEO or SO_SNDTIMEO. */
void socket_set_timeout(int socket, int option, int64_t timeout_ms);

typedef struct {
    char text[64];
} AddressText;

/* "127.0.0.1:5000" or "[::1]:5000" */
AddressText socket_address_format(const struct sockaddr_storage *address);
/* The host alone, as Java prints it: "127.0.0.1" or "0:0:0:0:0:0:0:1". ACLs and quotas name hosts so. */
AddressText socket_host_format(const struct sockaddr_storage *address);
bool socket_address_is_loopback(const struct sockaddr_storage *address);
