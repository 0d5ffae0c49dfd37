#include <stdlib.h>

#include "acl/admin.h"
#include "zk/consumer_offsets.h"

#define NOT_CREATED(code, cause) ((Refusal){code, STR("Failed to create ACL: " cause)})

typedef struct {
    AclBinding acl; /* first, so that these sort as patterns do */
    AclCreationResult *result;
    const AclEdit *edit;
} Creation;

typedef ARRAY_OF(Creation) Creations;

static bool is_text(Str text)
{
    return g_utf8_validate_len(text.data, text.size, NULL);
}

static bool has_wildcard_code(AclBinding acl)
{
    return acl.pattern.type == RESOURCE_ANY || acl.pattern.pattern_type == PATTERN_ANY ||
           acl.pattern.pattern_type == PATTERN_MATCH || acl.entry.operation == ACL_ANY ||
           acl.entry.permission == PERMISSION_ANY;
}

/* The codes are Kafka's, which for some faults has no better one than UNKNOWN_SERVER_ERROR. */
static Refusal check_acl(const AclEditor *editor, AclBinding acl)
{
    Str name = acl.pattern.name;
    if (acl.pattern.type == RESOURCE_CLUSTER && !str_equal(name, ACL_CLUSTER_NAME))
        return (Refusal){KAFKA_INVALID_REQUEST, STR("The only valid name for the CLUSTER resource is kafka-cluster")};
    if (name.size == 0)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Invalid empty resource name")};
    if (acl.pattern.pattern_type == PATTERN_PREFIXED && editor->lacks_prefixes)
        return NOT_CREATED(KAFKA_INVALID_REQUEST, "a prefixed one needs inter.broker.protocol.version 2.0 or later");
    if (!acl_pattern_is_definite(&acl.pattern) || !acl_entry_is_definite(&acl.entry))
        return NOT_CREATED(KAFKA_INVALID_REQUEST,
                           "its resource type, pattern type, operation or permission is unknown");
    if (memchr(name.data, '/', name.size))
        return NOT_CREATED(KAFKA_INVALID_REQUEST, "a resource's name cannot have a slash");
    if (!zk_is_node_name(name))
        return NOT_CREATED(KAFKA_UNKNOWN_SERVER_ERROR, "ZooKeeper cannot have a node with the resource's name");
    if (!acl_is_principal(acl.entry.principal))
        return NOT_CREATED(KAFKA_UNKNOWN_SERVER_ERROR, "a principal has a type and a name, as in User:alice");
    if (!is_text(acl.entry.principal) || !is_text(acl.entry.host))
        return NOT_CREATED(KAFKA_INVALID_REQUEST, "its principal or its host is not UTF-8 text");
    return ACCEPTED;
}

static AclEdits group_by_pattern(Arena *arena, Creations creations)
{
    qsort(creations.items, creations.count, sizeof(Creation), acl_pattern_compare);
    AclEntry *entries = ARENA_NEW_ARRAY(arena, AclEntry, creations.count);
    AclEdits edits;
    ARENA_ARRAY_RESERVE(arena, &edits, creations.count);
    AclEdit *edit = NULL;
    FOR_EACH (creation, creations) {
        if (!edit || acl_pattern_compare(&edit->pattern, &creation->acl.pattern) != 0)
            edit = ARRAY_PUSH(&edits, (AclEdit){creation->acl.pattern, {entries + (creation - creations.items)}});
        ARRAY_PUSH(&edit->additions, creation->acl.entry);
        creation->edit = edit;
    }
    return edits;
}

void acl_refuse_creations(Arena *arena, const CreateAclsRequest *in, Refusal refusal, CreateAclsResponse *out)
{
    ARENA_ARRAY_INIT(arena, &out->results, in->creations.count);
    FOR_EACH (result, out->results)
        *result = (AclCreationResult){refusal.code, refusal.message};
}

void acl_create(const AclEditor *editor, const CreateAclsRequest *in, CreateAclsResponse *out)
{
    Creations creations;
    ARENA_ARRAY_RESERVE(editor->arena, &creations, in->creations.count);
    ARENA_ARRAY_RESERVE(editor->arena, &out->results, in->creations.count);
    FOR_EACH (asked, in->creations) {
        AclBinding acl = acl_of_creation(asked);
        if (has_wildcard_code(acl)) {
            acl_refuse_creations(editor->arena, in,
                                 NOT_CREATED(KAFKA_UNKNOWN_SERVER_ERROR, "ANY and MATCH are only for filters"), out);
            return;
        }
        Refusal refusal = check_acl(editor, acl);
        AclCreationResult *result = ARRAY_PUSH(&out->results, (AclCreationResult){refusal.code, refusal.message});
        if (refusal.code == KAFKA_NONE)
            ARRAY_PUSH(&creations, (Creation){acl, result});
    }
    acl_edit(editor, group_by_pattern(editor->arena, creations), (AclBindingArray){0});
    FOR_EACH (creation, creations) {
        Refusal refusal = creation->edit->refusal;
        *creation->result = (AclCreationResult){refusal.code, refusal.code ? refusal.message : STR("")};
    }
}
