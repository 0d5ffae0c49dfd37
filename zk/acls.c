#include "zk/acls.h"

#include "zk/consumer_offsets.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/reads.h"

#define NOTICE_PREFIX "/acl_changes_"

enum { FORMAT_VERSION = 1 };

static const char *type_path(Arena *arena, const AclPattern *pattern)
{
    return zk_child_path(arena, pattern->pattern_type == PATTERN_LITERAL ? ZK_LITERAL_ACLS : ZK_PREFIXED_ACLS,
                         str_of(acl_word(resource_type_words, pattern->type).pascal));
}

const char *zk_acl_path(Arena *arena, const AclPattern *pattern)
{
    return zk_child_path(arena, type_path(arena, pattern), pattern->name);
}

ZkStatus zk_ensure_acl_roots(Zk zk)
{
    const char *roots[] = {ZK_LITERAL_ACLS, ZK_LITERAL_ACL_CHANGES, ZK_PREFIXED_ACLS, ZK_PREFIXED_ACL_CHANGES};
    return zk_ensure_paths(zk, roots, G_N_ELEMENTS(roots));
}

ZkStatus zk_ensure_acl_parents(Zk zk, const AclPattern *pattern)
{
    g_auto(Arena) arena = {0};
    return zk_ensure_acl_roots(zk) ?: zk_ensure_paths(zk, (const char *[]){type_path(&arena, pattern)}, 1);
}

ZkStatus zk_list_acl_patterns(Zk zk, Arena *arena, PatternType pattern_type, AclPatternArray *patterns, GError **error)
{
    AclPatternArray kinds;
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(arena, &kinds, resource_type_words.count);
    ARENA_ARRAY_RESERVE(arena, &nodes, resource_type_words.count);
    for (ResourceType type = RESOURCE_ANY + 1; type < resource_type_words.count; type++)
        ARRAY_PUSH(&kinds, (AclPattern){type, pattern_type});
    FOR_EACH (kind, kinds)
        ARRAY_PUSH(&nodes, (ZkNode){.path = type_path(arena, kind)});
    ZkStatus status = zk_list_many(zk, arena, nodes);
    if (!zk_check(status, "list", "the ACLs", error))
        return status;

    size_t count = 0;
    FOR_EACH (node, nodes) {
        if (node->status != ZK_NO_NODE && !zk_check(node->status, "list", node->path, error))
            return node->status;
        count += node->children.count;
    }
    ARENA_ARRAY_RESERVE(arena, patterns, count);
    for (size_t i = 0; i < kinds.count; i++)
        FOR_EACH (name, nodes.items[i].children)
            ARRAY_PUSH(patterns, kinds.items[i])->name = *name;
    return ZK_OK;
}

static bool check_version(const json_t *root, GError **error)
{
    int32_t version;
    return znode_int32(root, "version", &version, error) &&
           (version == FORMAT_VERSION || MALFORMED(error, "it has version %d, and only 1 is known", version));
}

static bool decode_entry(Arena *arena, const json_t *object, AclEntry *entry, GError **error)
{
    const char *principal, *host, *operation, *permission;
    if (!znode_string(object, "principal", &principal, error) || !znode_string(object, "host", &host, error) ||
        !znode_string(object, "operation", &operation, error) ||
        !znode_string(object, "permissionType", &permission, error))
        return false;
    *entry =
        (AclEntry){arena_text(arena, principal), arena_text(arena, host),
                   acl_find_pascal(acl_operation_words, operation), acl_find_pascal(acl_permission_words, permission)};
    if (!acl_is_principal(entry->principal))
        return MALFORMED(error, "the principal \"%s\" has no type, such as \"User:\"", principal);
    /* Kafka ignores such an entry, which would let through whoever a misspelt one was to keep out. */
    return acl_entry_is_definite(entry) ||
           MALFORMED(error, "the permission \"%s\" or the operation \"%s\" is not known", permission, operation);
}

/* Before 1.0.1, Kafka did not escape the backslashes that the name in a certificate can have. */
static json_t *parse_acls(Str data, GError **error)
{
    json_t *root = znode_parse(data, NULL);
    if (root)
        return root;
    g_autoptr(GString) escaped = g_string_new_len(data.data, (gssize)data.size);
    g_string_replace(escaped, "\\", "\\\\", 0);
    return znode_parse((Str){escaped->str, escaped->len}, error);
}

bool znode_decode_acls(Arena *arena, Str data, AclEntryArray *entries, GError **error)
{
    g_autoptr(json_t) root = parse_acls(data, error);
    if (!root || !check_version(root, error))
        return false;
    const json_t *list = json_object_get(root, "acls");
    if (!json_is_array(list))
        return MALFORMED(error, "\"acls\" is missing or is not a list");
    AclEntryArray decoded;
    ARENA_ARRAY_INIT(arena, &decoded, json_array_size(list));
    for (size_t i = 0; i < decoded.count; i++)
        if (!decode_entry(arena, json_array_get(list, i), &decoded.items[i], error))
            return false;
    acl_entries_normalize(&decoded);
    *entries = decoded;
    return true;
}

static ZkAcls acls_in(Arena *arena, const AclPattern *pattern, const ZkNode *node)
{
    ZkAcls acls = {*pattern, .exists = node->status != ZK_NO_NODE, .version = node->stat.version};
    g_autoptr(GError) error = NULL;
    if (acls.exists && node->status != ZK_OK)
        acls.fault = zk_status_text(node->status);
    else if (node->data.size > 0 && !znode_decode_acls(arena, node->data, &acls.entries, &error))
        acls.fault = arena_cstr(arena, str_of(error->message));
    return acls;
}

ZkStatus zk_read_acls(Zk zk, Arena *arena, AclPatternArray patterns, ZkAclsArray *acls)
{
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(arena, &nodes, patterns.count);
    FOR_EACH (pattern, patterns)
        ARRAY_PUSH(&nodes, (ZkNode){.path = zk_acl_path(arena, pattern)});
    ZkStatus status = zk_get_many(zk, arena, nodes);
    ARENA_ARRAY_RESERVE(arena, acls, patterns.count);
    for (size_t i = 0; i < patterns.count && status == ZK_OK; i++)
        ARRAY_PUSH(acls, acls_in(arena, &patterns.items[i], &nodes.items[i]));
    return status;
}

static Str encode_entries(Arena *arena, AclEntryArray entries)
{
    json_t *list = json_array();
    FOR_EACH (entry, entries)
        json_array_append_new(list, json_pack("{s:s%, s:s, s:s, s:s%}", "principal", entry->principal.data,
                                              entry->principal.size, "permissionType",
                                              acl_word(acl_permission_words, entry->permission).pascal, "operation",
                                              acl_word(acl_operation_words, entry->operation).pascal, "host",
                                              entry->host.data, entry->host.size));
    return znode_format(arena, json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "acls", list));
}

static ZkWrite notice_of(Arena *arena, const AclPattern *pattern, const char *type)
{
    if (pattern->pattern_type == PATTERN_LITERAL)
        return (ZkWrite){ZK_CREATE_SEQUENTIAL, ZK_LITERAL_ACL_CHANGES NOTICE_PREFIX,
                         arena_printf(arena, "%s:%.*s", type, STR_ARGS(pattern->name))};
    json_t *root = json_pack("{s:i, s:s, s:s%, s:s}", "version", FORMAT_VERSION, "resourceType", type, "name",
                             pattern->name.data, pattern->name.size, "patternType", "PREFIXED");
    return (ZkWrite){ZK_CREATE_SEQUENTIAL, ZK_PREFIXED_ACL_CHANGES NOTICE_PREFIX, znode_format(arena, root)};
}

void zk_plan_acl_change(Arena *arena, const ZkAcls *read, AclEntryArray entries, AclSpelling spelling,
                        ZkWriteArray *writes)
{
    const char *path = zk_acl_path(arena, &read->pattern);
    if (entries.count == 0)
        ARRAY_PUSH(writes, (ZkWrite){ZK_DELETE, path, .version = read->version});
    else
        ARRAY_PUSH(writes,
                   (ZkWrite){read->exists ? ZK_SET : ZK_CREATE, path, encode_entries(arena, entries), read->version});

    /* No release minds the case. */
    AclWord type = acl_word(resource_type_words, read->pattern.type);
    bool needs_old = g_ascii_strcasecmp(type.constant, type.pascal) != 0 && spelling != SPELL_NEW_WAY;
    if (needs_old)
        ARRAY_PUSH(writes, notice_of(arena, &read->pattern, type.pascal));
    if (!needs_old || spelling == SPELL_BOTH_WAYS)
        ARRAY_PUSH(writes, notice_of(arena, &read->pattern, type.constant));
}

static bool decode_literal_change(Arena *arena, Str data, const char **type, Str *name, GError **error)
{
    const char *colon = data.size ? memchr(data.data, ':', data.size) : NULL;
    if (!colon)
        return MALFORMED(error, "it is not of the form <type>:<name>");
    *type = arena_cstr(arena, (Str){data.data, colon - data.data});
    *name = (Str){colon + 1, data.data + data.size - (colon + 1)};
    return true;
}

static bool decode_prefixed_change(Arena *arena, Str data, const char **type, Str *name, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    const char *type_text, *name_text;
    if (!root || !check_version(root, error) || !znode_string(root, "resourceType", &type_text, error) ||
        !znode_string(root, "name", &name_text, error))
        return false;
    *type = arena_cstr(arena, str_of(type_text));
    *name = arena_text(arena, name_text);
    return true;
}

bool znode_decode_acl_change(Arena *arena, PatternType queue, Str data, AclPattern *pattern, GError **error)
{
    const char *type = "";
    *pattern = (AclPattern){.pattern_type = queue};
    if (!(queue == PATTERN_LITERAL ? decode_literal_change : decode_prefixed_change)(arena, data, &type, &pattern->name,
                                                                                     error))
        return false;
    pattern->type = acl_find_constant(resource_type_words, type) ?: acl_find_pascal(resource_type_words, type);
    if (!acl_pattern_is_definite(pattern))
        return MALFORMED(error, "\"%s\" is no type of resource", type);
    return zk_is_node_name(pattern->name) ||
           MALFORMED(error, "\"%.*s\" cannot be the name of a znode", STR_ARGS(pattern->name));
}
