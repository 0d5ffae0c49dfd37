#include "acl/authorizer.h"

#include "acl/follower.h"
#include "config/authorizer_settings.h"

struct Authorizer {
    Arena arena;
    AuthorizerSettings settings;
    CurrentAcls *current;
    AclFollower *follower;
};

Authorizer *authorizer_new(const BrokerConfig *config, ZkSession *session)
{
    Authorizer *authorizer = g_new0(Authorizer, 1);
    authorizer->settings = authorizer_settings_of(config, &authorizer->arena);
    authorizer->current = current_acls_new();
    authorizer->follower = acl_follower_new(session, authorizer->current);
    return authorizer;
}

bool authorizer_start(Authorizer *authorizer, GError **error)
{
    return acl_follower_start(authorizer->follower, error);
}

void authorizer_free(Authorizer *authorizer)
{
    acl_follower_free(authorizer->follower);
    current_acls_free(authorizer->current);
    arena_release(&authorizer->arena);
    g_free(authorizer);
}

static bool is_super_user(const Authorizer *authorizer, const Caller *caller)
{
    FOR_EACH (principal, authorizer->settings.super_users)
        if (str_equal(*principal, caller->principal))
            return true;
    return false;
}

AclOperations authorizer_operations(Authorizer *authorizer, const Caller *caller, ResourceType type, Str name)
{
    if (is_super_user(authorizer, caller))
        return ACL_EVERY_OPERATION;
    AclVerdict verdict = current_acls_judge(authorizer->current, caller, type, name);
    return !verdict.has_acls && authorizer->settings.allows_without_acls ? ACL_EVERY_OPERATION : verdict.allowed;
}

bool authorizer_lets_write_some_topic(Authorizer *authorizer, const Caller *caller)
{
    if (is_super_user(authorizer, caller))
        return true;
    g_autoptr(AclSet) set = current_acls_get(authorizer->current);
    return set && acl_set_lets_write_some_topic(set, caller, authorizer->settings.allows_without_acls);
}

uint64_t authorizer_generation(const Authorizer *authorizer)
{
    return current_acls_generation(authorizer->current);
}

AclSet *authorizer_acls(Authorizer *authorizer)
{
    return current_acls_get(authorizer->current);
}

void authorizer_await_changes(Authorizer *authorizer, int64_t deadline_ms)
{
    acl_follower_await(authorizer->follower, deadline_ms);
}
