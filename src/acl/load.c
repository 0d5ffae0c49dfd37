#include "acl/load.h"

#include "base/logging.h"

/* Enough to keep ZooKeeper busy, and few enough that their text does not matter. */
enum { PATTERNS_READ_AT_ONCE = 4096 };

static bool tolerate_fault(Arena *arena, const ZkAcls *read, UnreadablePolicy policy, GError **error)
{
    const char *path = zk_acl_path(arena, &read->pattern);
    if (policy == FAIL_IF_UNREADABLE)
        return fail(error, ERROR_MALFORMED, CAUSE("Cannot load the ACLs in %s in ZooKeeper: %s", path, read->fault),
                    REMEDY("Correct or delete that node with zookeeper-shell."));
    LOG_LIMITED(
        LEVEL_ERROR,
        "Cannot load the ACLs in %s in ZooKeeper: %s. Until that node is corrected or deleted, only super users "
        "may use the resources that it covers.",
        path, read->fault);
    return true;
}

static ZkStatus read_some(Zk zk, AclPatternArray patterns, UnreadablePolicy policy, GPtrArray *resources,
                          GError **error)
{
    g_auto(Arena) arena = {0};
    ZkAclsArray all_read;
    ZkStatus status = zk_read_acls(zk, &arena, patterns, &all_read);
    if (!zk_check(status, "read", "the ACLs", error))
        return status;
    FOR_EACH (read, all_read) {
        if (read->fault && !tolerate_fault(&arena, read, policy, error))
            return ZK_MALFORMED;
        g_ptr_array_add(resources, acl_resource_new(read));
    }
    return ZK_OK;
}

static ZkStatus read_all(Zk zk, AclPatternArray patterns, UnreadablePolicy policy, AclSet **set, GError **error)
{
    acl_patterns_normalize(&patterns);
    g_autoptr(GPtrArray) resources = g_ptr_array_new_full(patterns.count, (GDestroyNotify)acl_resource_unref);
    for (size_t done = 0; done < patterns.count; done += PATTERNS_READ_AT_ONCE) {
        AclPatternArray some = {patterns.items + done, MIN(patterns.count - done, PATTERNS_READ_AT_ONCE)};
        ZkStatus status = read_some(zk, some, policy, resources, error);
        if (status != ZK_OK)
            return status;
    }
    g_autoptr(AclSet) old = *set;
    *set = acl_set_new(old, (AclResourceArray){(AclResource **)resources->pdata, resources->len});
    return ZK_OK;
}

ZkStatus acl_set_load(Zk zk, PatternType type, UnreadablePolicy policy, AclSet **set, GError **error)
{
    g_auto(Arena) arena = {0};
    AclPatternArray listed = {0}, patterns;
    ZkStatus status = zk_list_acl_patterns(zk, &arena, type, &listed, error);
    if (status != ZK_OK)
        return status;
    /* Those that are gone must be found to be so. */
    AclResourceArray known = acl_set_resources(*set);
    ARENA_ARRAY_RESERVE(&arena, &patterns, listed.count + known.count);
    FOR_EACH (pattern, listed)
        ARRAY_PUSH(&patterns, *pattern);
    FOR_EACH (resource, known)
        if ((*resource)->pattern.pattern_type == type)
            ARRAY_PUSH(&patterns, (*resource)->pattern);
    return read_all(zk, patterns, policy, set, error);
}

ZkStatus acl_set_reload(Zk zk, AclPatternArray patterns, AclSet **set)
{
    return read_all(zk, patterns, DENY_IF_UNREADABLE, set, NULL);
}
