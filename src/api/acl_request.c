#include "api/acl_request.h"

#include "acl/authorizer.h"
#include "base/logging.h"

/* The change is stored by then, so a broker that is slow to apply it must not make the client give up. */
enum { APPLY_WAIT_MS = 5000 };

Refusal request_acls(Request *req, const AclSet **set)
{
    if (!req->services->authorizer)
        return NO_AUTHORIZER;
    AclSet *current = authorizer_acls(req->services->authorizer);
    if (!current)
        return (Refusal){KAFKA_UNKNOWN_SERVER_ERROR, STR("The broker cannot read the ACLs. Its log says why.")};
    arena_defer(req->arena, (GDestroyNotify)acl_set_unref, current);
    *set = current;
    return ACCEPTED;
}

bool request_acl_is_known(Request *req, AclBinding acl)
{
    if (!acl.pattern.type || !acl.pattern.pattern_type || !acl.entry.operation || !acl.entry.permission)
        req->closes_because = "it sent an ACL whose resource type, pattern type, operation or permission is UNKNOWN";
    return !req->closes_because;
}

AclEditor request_acl_editor(Request *req)
{
    const Services *services = req->services;
    const Ibp *ibp = services->config->ibp, *with_prefixes = ibp_parse("2.0-IV1");
    const Ibp *last_kafka = services->oldest_kafka ? MAX(services->oldest_kafka, ibp) : ibp;
    AclSpelling spelling = ibp >= ibp_parse("2.5-IV0")   ? SPELL_NEW_WAY
                           : last_kafka >= with_prefixes ? SPELL_BOTH_WAYS
                                                         : SPELL_OLD_WAY;
    return (AclEditor){zk_within(zk_of(services->zookeeper), services->config->request_timeout_ms), req->arena,
                       ibp < with_prefixes, spelling};
}

void request_apply_acls(Request *req, const char *verb, size_t count)
{
    if (count == 0)
        return;
    LOG_LIMITED(LEVEL_INFO, "%s %zu ACLs for %.*s at %s", verb, count, STR_ARGS(req->caller->principal),
                connection_peer(req->connection));
    authorizer_await_changes(req->services->authorizer, deadline_after(APPLY_WAIT_MS));
}
