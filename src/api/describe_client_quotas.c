/* describe_client_quotas.c - DescribeClientQuotas (key 48), v0-v1, from ZooKeeper. The versions differ only in
 * encoding. */
#include "api/handlers.h"
#include "cluster/topic_changes.h"
#include "quota/keys.h"

static Refusal read_component(Arena *arena, const QuotaFilterComponent *component, QuotaEntity *pattern)
{
    Str type = component->entity_type;
    EntityName *part = quota_entity_part(pattern, type);
    if (type.size == 0)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Unexpected empty filter component entity type")};
    if (!part)
        return REFUSE(arena, KAFKA_UNSUPPORTED_VERSION, "Custom entity type '%.*s' not supported", STR_ARGS(type));
    if (part->kind)
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "Duplicate %s filter component entity type",
                      part == &pattern->client ? "client" : arena_cstr(arena, type));

    if (component->match_type == QUOTA_MATCH_NAME && component->match.data)
        *part = entity_name_of(component->match);
    else if (component->match_type == QUOTA_MATCH_DEFAULT)
        *part = (EntityName){NAME_DEFAULT};
    else if (component->match_type == QUOTA_MATCH_ANY)
        *part = ANY_NAME;
    return part->kind ? ACCEPTED : (Refusal){KAFKA_UNKNOWN_SERVER_ERROR};
}

static Refusal find(Request *req, const DescribeClientQuotasRequest *in, StoredEntities *found)
{
    QuotaEntity pattern = {0};
    FOR_EACH (component, in->components)
        RETURN_IF_REFUSED(read_component(req->arena, component, &pattern));
    if (pattern.address.kind && (pattern.user.kind || pattern.client.kind))
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Invalid entity filter component combination, IP filter component "
                                                    "should not be used with user or clientId filter component.")};
    if (in->strict && in->components.count == 0)
        return ACCEPTED;
    Zk zk = zk_within(zk_of(req->services->zookeeper), req->services->config->request_timeout_ms);
    return refusal_from_zk(req->arena, in->strict ? quota_entities_find(zk, req->arena, pattern, found)
                                                  : quota_entities_find_containing(zk, req->arena, pattern, found));
}

void handle_describe_client_quotas(Request *req, const DescribeClientQuotasRequest *in,
                                   DescribeClientQuotasResponse *out)
{
    StoredEntities found = {0};
    Refusal refusal = find(req, in, &found);
    if (refusal.code != KAFKA_NONE) {
        *out = (DescribeClientQuotasResponse){
            .error_code = refusal.code, .error_message = refusal.message, .entries = {.is_null = true}};
        return;
    }
    out->error_message = STR("");
    ARENA_ARRAY_RESERVE(req->arena, &out->entries, found.count);
    FOR_EACH (stored, found) {
        DescribedQuotas described = {quota_entity_parts(req->arena, &stored->entity)};
        ARENA_ARRAY_RESERVE(req->arena, &described.values, QUOTA_KIND_LIMIT);
        for (QuotaKind kind = 0; kind < QUOTA_KIND_LIMIT; kind++) {
            double value;
            if (quota_read(stored, kind, &value))
                ARRAY_PUSH(&described.values, (DescribedQuota){str_of(quota_key(kind)->name), value});
        }
        if (described.values.count > 0)
            ARRAY_PUSH(&out->entries, described);
    }
}

void refuse_describe_client_quotas(Request *req G_GNUC_UNUSED, const DescribeClientQuotasRequest *in G_GNUC_UNUSED,
                                   KafkaError error, DescribeClientQuotasResponse *out)
{
    *out = (DescribeClientQuotasResponse){.error_code = error, .entries = {.is_null = true}};
}
