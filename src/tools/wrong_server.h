/* wrong_server.h - recognises ZooKeeper's address given as a broker's, the reverse, and a broker that refuses us.
 *
 * Each of the first two asks the servers in the other kind's language, so call it only once the right one has failed.
 * It returns false, with an error that says which flag to use, if it finds the other kind.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct ClientSecurity;

/* "host:port,host:port" */
bool check_not_zookeeper(const char *bootstrap_servers, GError **error);

/* "host:port,host:port/chroot" */
bool check_not_broker(const char *zookeeper_address, GError **error);

/* False, with the reason, if TLS or the login fails with the first server, or it wants a login that `security` lacks.
 * One that does not answer passes. */
bool check_not_refused(const char *bootstrap_servers, const struct ClientSecurity *security, GError **error);
