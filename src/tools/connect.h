/* connect.h - the flags that lead a command to a cluster, and the connections that they give. */
#pragma once

#include "tools/admin_client.h"
#include "tools/options.h"
#include "zk/session.h"

/* Rows for a command's table of options. */
/* clang-format off */
#define BOOTSTRAP_SERVER_OPTION {"bootstrap-server", "host:port,...", "The brokers to ask."}
#define COMMAND_CONFIG_OPTION {"command-config", "file", "Client settings, for --bootstrap-server."}
#define ZK_TLS_CONFIG_OPTION \
    {"zk-tls-config-file", "file", "The zookeeper.ssl.* settings, for TLS to ZooKeeper.", .needs_full_name = true}
#define ZOOKEEPER_OPTION \
    {"zookeeper", "host:port,.../chroot", "Use ZooKeeper instead of asking a broker."}, ZK_TLS_CONFIG_OPTION
/* clang-format on */

/* For zk_within(): how long one step of a command may wait for a ZooKeeper that it has reached. */
enum { ZOOKEEPER_PATIENCE_MS = 30000 };

/* Needs --bootstrap-server, and reads --command-config, which the table must have, if only as an alias. NULL on error.
 */
AdminClient *connect_to_brokers(const Options *options, GError **error);

/* Opens --zookeeper, with --zk-tls-config-file and the login that KAFKA_OPTS names. If those give an identity, new
 * nodes are closed to others. NULL after a few seconds, or if the chroot is missing. */
ZkSession *connect_to_zookeeper(const Options *options, GError **error);

/* The steps of that, for a command that has the address or the settings from elsewhere. The first gives an empty map
 * without the flag, and NULL on error. The second borrows its arguments. */
Properties *connect_read_zookeeper_tls(const Options *options, GError **error);
ZkSettings connect_zookeeper_settings(const char *address, const Properties *tls);
ZkSession *connect_to_zookeeper_as(const ZkSettings *settings, GError **error);

/* "host:port,..." of each live broker's first plaintext listener, for g_free(). NULL on error, or if there is none. */
char *connect_find_brokers(const Options *options, GError **error);

/* Fails unless exactly one of --bootstrap-server and --zookeeper is given. */
bool connect_check_one_way(const Options *options, GError **error);
