/* security_migration.c - zookeeper-security-migration: closes or opens the znodes that a cluster already has. */
#include "tools/command.h"
#include "tools/connect.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/security.h"
#include "zk/writes.h"

enum { DEFAULT_TIMEOUT_MS = 30000, TREE_PATIENCE_MS = 10 * 60 * 1000 };

typedef enum {
    ALWAYS_THERE, /* so a cluster that lacks it is probably under another chroot */
    MADE_EARLY,   /* created now if it is missing, or anybody could create it later */
    LEFT_MISSING, /* an empty one would mean something */
} Presence;

static const struct {
    const char *path;
    Presence presence;
} roots[] = {
    {"/admin", ALWAYS_THERE},
    {"/brokers", ALWAYS_THERE},
    {"/cluster", ALWAYS_THERE},
    {ZK_CONFIG, ALWAYS_THERE},
    {ZK_CONTROLLER_EPOCH, ALWAYS_THERE},
    {ZK_ISR_CHANGES, ALWAYS_THERE},
    {ZK_PRODUCER_ID_BLOCK, LEFT_MISSING},
    {ZK_LOG_DIR_EVENTS, LEFT_MISSING},
    {ZK_CONTROLLER, LEFT_MISSING},
    {ZK_FEATURE, LEFT_MISSING},
    {ZK_KRAFT_MIGRATION, LEFT_MISSING},
    {"/odradek", LEFT_MISSING},
    {"/delegation_token", MADE_EARLY},
    {"/kafka-acl", MADE_EARLY},
    {"/kafka-acl-changes", MADE_EARLY},
    {"/kafka-acl-extended", MADE_EARLY},
    {"/kafka-acl-extended-changes", MADE_EARLY},
};

static bool check_paths(Zk zk, bool insists, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (roots[i].presence == ALWAYS_THERE && zk_get(zk, &arena, roots[i].path, &(ZkNode){0}) == ZK_NO_NODE)
            g_string_append_printf(missing, "%s%s", missing->len ? "," : "", roots[i].path);
    if (missing->len == 0)
        return true;
    printf("Warning: The following secure root paths do not exist in ZooKeeper: %s\n"
           "Check that --zookeeper.connect has the brokers' chroot.\n",
           missing->str);
    return !insists || FAIL_WITH(error, "Nothing was changed, because of --enable.path.check.");
}

static bool reset_acls(Zk zk, size_t *count, GError **error)
{
    if (!zk_check(zk_reset_acl(zk_within(zk, ZOOKEEPER_PATIENCE_MS), "/"), "set the ACL of", "/", error))
        return false;
    ++*count;
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        const char *path = roots[i].path;
        Zk patient = zk_within(zk, TREE_PATIENCE_MS);
        if ((roots[i].presence == MADE_EARLY && !zk_check(zk_ensure_paths(patient, &path, 1), "create", path, error)) ||
            !zk_reset_tree_acls(patient, path, count, error))
            return false;
    }
    return true;
}

static bool check_identity(const Properties *tls, GError **error)
{
    g_auto(Arena) arena = {0};
    ZkSecurity security;
    return zk_security_read(&arena, tls, ZK_NODES_OPEN, &security, error) &&
           (zk_security_has_identity(&security) ||
            fail(error, ERROR_CONFIG, CAUSE("This needs the identity that the brokers have in ZooKeeper"),
                 REMEDY(ZK_IDENTITY_REMEDY " Those two go in --zk-tls-config-file.")));
}

static bool run(const Options *options, GError **error)
{
    int64_t session_timeout_ms = DEFAULT_TIMEOUT_MS, connection_timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!options_require(options, "zookeeper.acl", error) ||
        !options_get_number(options, "zookeeper.session.timeout", 1, INT32_MAX, &session_timeout_ms, error) ||
        !options_get_number(options, "zookeeper.connection.timeout", 1, INT32_MAX, &connection_timeout_ms, error))
        return false;
    const char *wanted = options_get(options, "zookeeper.acl");
    bool closes = g_str_equal(wanted, "secure");
    if (!closes && !g_str_equal(wanted, "unsecure"))
        return FAIL_WITH(error, "--zookeeper.acl takes secure or unsecure, not \"%s\".", wanted);

    g_autoptr(Properties) tls = connect_read_zookeeper_tls(options, error);
    if (!tls || !check_identity(tls, error))
        return false;
    g_autoptr(ZkSession) session =
        connect_to_zookeeper_as(&(ZkSettings){options_get(options, "zookeeper.connect") ?: "localhost:2181",
                                              (int32_t)session_timeout_ms, (int32_t)connection_timeout_ms, .tls = tls,
                                              .node_access = closes ? ZK_NODES_CLOSED : ZK_NODES_OPEN},
                                error);
    size_t count = 0;
    if (!session ||
        !check_paths(zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), options_has(options, "enable.path.check"),
                     error) ||
        !reset_acls(zk_of(session), &count, error))
        return false;
    printf("%zu znodes are now %s.\n", count, wanted);
    return true;
}

const Command zookeeper_security_migration_command = {
    "zookeeper-security-migration",
    "Gives a cluster's znodes the ACLs of zookeeper.set.acl=true, or opens them again.",
    (const Option[]){
        {"zookeeper.acl", "secure|unsecure", "Whether only the brokers' identity may change the znodes."},
        {"zookeeper.connect", "host:port,.../chroot", "The cluster's ZooKeeper. It is localhost:2181 by default."},
        {"zookeeper.session.timeout", "ms", "30000 by default."},
        {"zookeeper.connection.timeout", "ms", "30000 by default."},
        {"enable.path.check", NULL, "Change nothing unless the znodes of a cluster are there."},
        ZK_TLS_CONFIG_OPTION,
        {0},
    },
    run,
    .examples = "--zookeeper.acl secure --zookeeper.connect localhost:2181/kafka --enable.path.check",
};
