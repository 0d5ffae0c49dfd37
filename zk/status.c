/* status.c - what each ZkStatus means to an operator. */
#include "zk/session.h"

static const struct {
    const char *text;
    const char *remedy;
} meanings[] = {
    [ZK_OK] = {"no error"},
    [ZK_NO_NODE] = {"the node does not exist"},
    [ZK_NODE_EXISTS] = {"the node exists already"},
    [ZK_BAD_VERSION] = {"someone else changed the node meanwhile", "Try again."},
    [ZK_NOT_EMPTY] = {"the node has children"},
    [ZK_MALFORMED] = {"its content is malformed", "Correct the node with a ZooKeeper client."},
    [ZK_TOO_LARGE] = {"it would exceed ZooKeeper's limit of 1 MB"},
    [ZK_DENIED] = {"its ACL forbids that",
                   "Use the brokers' identity: the Client section of the JAAS file that KAFKA_OPTS names, "
                   "or the certificate in zookeeper.ssl.keystore.location."},
    [ZK_FAILED] = {"ZooKeeper refused the request", "See ZooKeeper's log."},
    [ZK_FENCED] = {"another controller has been elected"},
    [ZK_EXPIRED] = {"the session expired", "Check that ZooKeeper is healthy, and try again."},
    [ZK_TIMED_OUT] = {"ZooKeeper did not answer in time", "Check that it is running and can be reached."},
    [ZK_CANCELLED] = {"the process is stopping"},
};

const char *zk_status_text(ZkStatus status)
{
    return meanings[status].text;
}

bool zk_check(ZkStatus status, const char *verb, const char *path, GError **error)
{
    if (status == ZK_OK)
        return true;
    ErrorKind kind = status == ZK_CANCELLED ? ERROR_CANCELLED
                     : status == ZK_EXPIRED ? ERROR_SESSION_EXPIRED
                                            : ERROR_ZOOKEEPER;
    return fail(error, kind, CAUSE("Cannot %s %s in ZooKeeper: %s", verb, path, meanings[status].text),
                g_strdup(meanings[status].remedy));
}
