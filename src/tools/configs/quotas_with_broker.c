/* quotas_with_broker.c - kafka-configs --bootstrap-server for users, clients and ips. It prints as Kafka 3.9's. */
#include <math.h>
#include <stdio.h>

#include "tools/configs/quotas.h"
#include "tools/connect.h"
#include "tools/java_errors.h"
#include "tools/java_order.h"

static bool check_answer(const ConfigsJob *job, int16_t code, Str message, GError **error)
{
    return code == KAFKA_NONE || FAIL_WITH(error, "%s", java_error_text(job->arena, code, message));
}

static DescribeClientQuotasResponse *ask_for(const ConfigsJob *job, AdminClient *admin, GError **error)
{
    QuotaEntity pattern = job->entity;
    QuotaEntityPartArray parts = quota_entity_parts(job->arena, &pattern);
    DescribeClientQuotasRequest request = {.strict = true};
    ARENA_ARRAY_RESERVE(job->arena, &request.components, parts.count);
    FOR_EACH (part, parts) {
        NameKind kind = quota_entity_part(&pattern, part->entity_type)->kind;
        int8_t match = kind == NAME_GIVEN ? QUOTA_MATCH_NAME : kind == NAME_ANY ? QUOTA_MATCH_ANY : QUOTA_MATCH_DEFAULT;
        ARRAY_PUSH(&request.components, (QuotaFilterComponent){part->entity_type, match, part->entity_name});
    }
    DescribeClientQuotasResponse *response = admin_client_call(admin, API_DESCRIBE_CLIENT_QUOTAS, &request, error);
    return response && check_answer(job, response->error_code, response->error_message, error) ? response : NULL;
}

static Properties *values_of(Arena *arena, const DescribedQuotas *described)
{
    Properties *values = properties_new();
    FOR_EACH (quota, described->values)
        properties_set(values, arena_cstr(arena, quota->key), setting_spell_double(arena, quota->value));
    return values;
}

static uint32_t java_hash_of_entity(const void *described)
{
    uint32_t hash = 31;
    FOR_EACH (part, ((const DescribedQuotas *)described)->entity)
        hash += java_hash_of_text(&part->entity_type) ^ java_hash_of_text(&part->entity_name);
    return hash;
}

static void show(const ConfigsJob *job, const DescribedQuotas *described)
{
    QuotaEntity entity = {0};
    FOR_EACH (part, described->entity) {
        EntityName *name = quota_entity_part(&entity, part->entity_type);
        if (name)
            *name = entity_name_of(part->entity_name);
    }
    g_autoptr(Properties) values = values_of(job->arena, described);
    if (job->described) {
        quotas_add_json(job, &entity, values);
        return;
    }
    JAVA_SORT_FITTED(described->values, java_hash_of_text);
    printf("Quota configs for %s are ", quota_entity_label(job->arena, &entity, "the default"));
    FOR_EACH (quota, described->values)
        printf("%s%.*s=%s", quota == described->values.items ? "" : ", ", STR_ARGS(quota->key),
               setting_spell_double(job->arena, quota->value));
    putchar('\n');
}

static bool describe(const ConfigsJob *job, AdminClient *admin, GError **error)
{
    DescribeClientQuotasResponse *response = ask_for(job, admin, error);
    if (!response)
        return false;
    JAVA_SORT_FITTED(response->entries, java_hash_of_entity);
    FOR_EACH (described, response->entries)
        show(job, described);
    return !quota_entity_has_credentials(&job->entity) || credentials_describe(job, admin, error);
}

static bool read_operations(const ConfigsJob *job, QuotaOperationArray *operations, GError **error)
{
    ARENA_ARRAY_RESERVE(job->arena, operations, job->edits.count);
    FOR_EACH (edit, job->edits) {
        QuotaOperation *operation =
            ARRAY_PUSH(operations, (QuotaOperation){edit->name, .remove = edit->config_operation == CONFIG_DELETE});
        if (operation->remove)
            continue;
        char *end;
        operation->value = g_ascii_strtod(edit->value.data, &end);
        if (end == edit->value.data || *end || !isfinite(operation->value))
            return fail(error, ERROR_CONFIG,
                        CAUSE("Cannot parse quota configuration value for %s: %s", edit->name.data, edit->value.data),
                        REMEDY("Write a number, with no unit or separators."));
    }
    return true;
}

static bool alter_quotas(const ConfigsJob *job, AdminClient *admin, GError **error)
{
    QuotaAlteration alteration = {quota_entity_parts(job->arena, &job->entity)};
    const DescribeClientQuotasResponse *before;
    if (!read_operations(job, &alteration.ops, error) || !(before = ask_for(job, admin, error)))
        return false;
    g_autoptr(Properties) present = before->entries.count ? values_of(job->arena, before->entries.items) : NULL;
    if (!configs_check_names(job, present, error))
        return false;

    const AlterClientQuotasResponse *response =
        admin_client_call(admin, API_ALTER_CLIENT_QUOTAS, &(AlterClientQuotasRequest){{&alteration, 1}}, error);
    if (!response)
        return false;
    FOR_EACH (result, response->entries)
        if (!check_answer(job, result->error_code, result->error_message, error))
            return false;
    return true;
}

static bool alter(const ConfigsJob *job, AdminClient *admin, GError **error)
{
    if (!quotas_check_names(job, "--bootstrap-server", error))
        return false;
    size_t credential_count = 0;
    FOR_EACH (edit, job->edits)
        credential_count += scram_hash_named(edit->name.data) != SCRAM_UNKNOWN;
    if (credential_count > 0 && credential_count < job->edits.count)
        return FAIL_WITH(error, "Cannot alter both quota and SCRAM credential configs simultaneously for 'users' using "
                                "--bootstrap-server.");
    if (!(credential_count > 0 ? credentials_alter(job, admin, error) : alter_quotas(job, admin, error)))
        return false;

    if (*job->name)
        printf("Completed updating config for %s %s.\n", job->type->singular, job->name);
    else
        printf("Completed updating default config for %s in the cluster.\n", job->type->plural);
    return true;
}

bool quotas_with_broker(const ConfigsJob *job, GError **error)
{
    g_autoptr(AdminClient) admin = connect_to_brokers(job->options, error);
    if (!admin)
        return false;
    return options_has(job->options, "alter") ? alter(job, admin, error) : describe(job, admin, error);
}
