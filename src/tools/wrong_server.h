/* wrong_server.h - recognises ZooKeeper's address given as a broker's, and the reverse.
 *
 * Each function asks the servers in the other kind's language, so call it only once the right one has failed.
 * It returns false, with an error that says which flag to use, if it finds the other kind.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "host:port,host:port" */
bool check_not_zookeeper(const char *bootstrap_servers, GError **error);

/* "host:port,host:port/chroot" */
bool check_not_broker(const char *zookeeper_address, GError **error);
