/* store.c - the three requests about ACLs. With ZooKeeper, the command answers them itself, by the broker's code. */
#include "acl/admin.h"
#include "acl/load.h"
#include "config/authorizer_settings.h"
#include "tools/acls/acls.h"
#include "tools/java_errors.h"

struct AclStore {
    Arena *arena;
    AdminClient *admin;
    ZkSession *session;
    AclSet *set; /* what ZooKeeper held, once that was needed */
};

static bool read_properties(const Options *options, Properties *properties, GError **error)
{
    for (const char *const *pair = options_all(options, "authorizer-properties"); *pair; pair++) {
        g_auto(GStrv) halves = g_strsplit(*pair, "=", 2);
        if (g_strv_length(halves) != 2)
            return fail(error, ERROR_CONFIG, CAUSE("A value of --authorizer-properties has no \"=\""),
                        REMEDY("Write --authorizer-properties zookeeper.connect=localhost:2181."));
        properties_set(properties, g_strstrip(halves[0]), g_strstrip(halves[1]));
    }
    return true;
}

/* "authorizer.zookeeper.ssl.protocol" beats "zookeeper.ssl.protocol". */
static Properties *without_prefix(const Properties *properties)
{
    Properties *plain = properties_copy(properties);
    FOR_EACH_PROPERTY (property, properties)
        if (g_str_has_prefix(property->name, "authorizer."))
            properties_set(plain, property->name + strlen("authorizer."), property->value);
    return plain;
}

static ZkSession *open_zookeeper(const Options *options, GError **error)
{
    const char *class_name = options_get(options, "authorizer");
    if (class_name && !authorizer_class_is_ours(class_name)) {
        fail(error, ERROR_CONFIG, CAUSE("Odradek cannot load the Java class %s", class_name),
             REMEDY("Leave --authorizer out for the ACLs in ZooKeeper, or use --bootstrap-server."));
        return NULL;
    }
    g_autoptr(Properties) given = connect_read_zookeeper_tls(options, error);
    if (!given || !read_properties(options, given, error))
        return NULL;
    g_autoptr(Properties) properties = without_prefix(given);
    const char *address =
        properties_get(properties, "zookeeper.url") ?: properties_get(properties, "zookeeper.connect");
    if (!address) {
        fail(error, ERROR_CONFIG, CAUSE("--authorizer-properties does not say where ZooKeeper is"),
             REMEDY("Add --authorizer-properties zookeeper.connect=localhost:2181."));
        return NULL;
    }
    ZkSettings settings = connect_zookeeper_settings(address, properties);
    /* ACLs are often made before the first broker starts. */
    settings.creates_chroot = options_has(options, "add");
    const char *closes_nodes = properties_get(properties, "zookeeper.set.acl");
    if (closes_nodes)
        settings.node_access = g_ascii_strcasecmp(closes_nodes, "false") == 0 ? ZK_NODES_OPEN : ZK_NODES_CLOSED;
    return connect_to_zookeeper_as(&settings, error);
}

AclStore *acl_store_open(Arena *arena, const Options *options, GError **error)
{
    AclStore *store = ARENA_NEW(arena, AclStore);
    store->arena = arena;
    if (options_has(options, "bootstrap-server"))
        store->admin = connect_to_brokers(options, error);
    else
        store->session = open_zookeeper(options, error);
    return store->admin || store->session ? store : NULL;
}

void acl_store_close(AclStore *store)
{
    g_clear_pointer(&store->set, acl_set_unref);
    g_clear_pointer(&store->admin, admin_client_free);
    g_clear_pointer(&store->session, zk_session_close);
}

static AclEditor editor_of(const AclStore *store)
{
    return (AclEditor){zk_within(zk_of(store->session), ZOOKEEPER_PATIENCE_MS), store->arena};
}

static bool load(AclStore *store, GError **error)
{
    if (store->set)
        return true;
    store->set = acl_set_new(NULL, (AclResourceArray){0});
    return acl_set_load(editor_of(store).zk, PATTERN_LITERAL, FAIL_IF_UNREADABLE, &store->set, error) == ZK_OK &&
           acl_set_load(editor_of(store).zk, PATTERN_PREFIXED, FAIL_IF_UNREADABLE, &store->set, error) == ZK_OK;
}

/* Version 0 has no field for the type of pattern, and would take a prefix for a whole name. */
static void *ask_broker(AclStore *store, int16_t api_key, PatternType pattern_type, const void *request, GError **error)
{
    int16_t version = admin_client_version(store->admin, api_key, error);
    if (version == 0 && pattern_type != PATTERN_LITERAL && pattern_type != PATTERN_ANY) {
        fail(error, ERROR_CONFIG, CAUSE("The broker is older than Kafka 2.0, and knows only literal patterns"),
             NO_REMEDY);
        return NULL;
    }
    return version < 0 ? NULL : admin_client_call(store->admin, api_key, request, error);
}

static bool check_answer(const AclStore *store, int code, Str message, GError **error)
{
    return code == KAFKA_NONE || FAIL_WITH(error, "%s", java_error_text(store->arena, code, message));
}

bool acl_store_add(AclStore *store, const AclTarget *target, GError **error)
{
    const AclPattern *pattern = &target->pattern;
    CreateAclsRequest request;
    ARENA_ARRAY_RESERVE(store->arena, &request.creations, target->entries.count);
    FOR_EACH (entry, target->entries)
        ARRAY_PUSH(&request.creations,
                   (AclCreation){(int8_t)pattern->type, pattern->name, (int8_t)pattern->pattern_type, entry->principal,
                                 entry->host, (int8_t)entry->operation, (int8_t)entry->permission});
    CreateAclsResponse *response = ARENA_NEW(store->arena, CreateAclsResponse);
    if (store->session) {
        AclEditor editor = editor_of(store);
        acl_create(&editor, &request, response);
    } else if (!(response = ask_broker(store, API_CREATE_ACLS, pattern->pattern_type, &request, error))) {
        return false;
    }
    FOR_EACH (result, response->results)
        if (!check_answer(store, result->error_code, result->error_message, error))
            return false;
    return true;
}

static bool check_deletions(const AclStore *store, const DeleteAclsResponse *response, GError **error)
{
    FOR_EACH (result, response->filter_results) {
        if (!check_answer(store, result->error_code, result->error_message, error))
            return false;
        FOR_EACH (match, result->matching_acls)
            if (!check_answer(store, match->error_code, match->error_message, error))
                return false;
    }
    return true;
}

bool acl_store_remove(AclStore *store, const AclTarget *target, GError **error)
{
    const AclPattern *pattern = &target->pattern;
    AclEntry any = {.operation = ACL_ANY, .permission = PERMISSION_ANY};
    AclEntryArray entries = target->entries.count ? target->entries : (AclEntryArray){&any, 1};
    DeleteAclsRequest request;
    ARENA_ARRAY_RESERVE(store->arena, &request.filters, entries.count);
    FOR_EACH (entry, entries)
        ARRAY_PUSH(&request.filters, (DeleteAclsFilter){(int8_t)pattern->type, pattern->name,
                                                        (int8_t)pattern->pattern_type, entry->principal, entry->host,
                                                        (int8_t)entry->operation, (int8_t)entry->permission});
    DeleteAclsResponse *response = ARENA_NEW(store->arena, DeleteAclsResponse);
    if (store->session) {
        if (!load(store, error))
            return false;
        AclEditor editor = editor_of(store);
        acl_delete(&editor, store->set, &request, response);
    } else if (!(response = ask_broker(store, API_DELETE_ACLS, pattern->pattern_type, &request, error))) {
        return false;
    }
    return check_deletions(store, response, error);
}

bool acl_store_find(AclStore *store, const AclPattern *filter, GArray *found, GError **error)
{
    DescribeAclsRequest request = {(int8_t)filter->type, filter->name, (int8_t)filter->pattern_type,
                                   .operation = ACL_ANY, .permission_type = PERMISSION_ANY};
    DescribeAclsResponse *response = ARENA_NEW(store->arena, DescribeAclsResponse);
    if (store->session) {
        if (!load(store, error))
            return false;
        acl_describe(store->set, store->arena, &request, response);
    } else if (!(response = ask_broker(store, API_DESCRIBE_ACLS, filter->pattern_type, &request, error))) {
        return false;
    }
    FOR_EACH (resource, response->resources) {
        FOR_EACH (acl, resource->acls) {
            AclBinding binding = {
                {(uint8_t)resource->resource_type, (uint8_t)resource->pattern_type, resource->resource_name},
                {acl->principal, acl->host, (uint8_t)acl->operation, (uint8_t)acl->permission_type}};
            g_array_append_val(found, binding);
        }
    }
    return check_answer(store, response->error_code, response->error_message, error);
}
