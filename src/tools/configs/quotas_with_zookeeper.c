/* quotas_with_zookeeper.c - kafka-configs --zookeeper for users, clients and ips. It prints what Kafka 2.8's does. */
#include <stdio.h>

#include "cluster/config_changes.h"
#include "tools/configs/quotas.h"
#include "tools/java_order.h"
#include "zk/paths.h"

static const char *label_of(Arena *arena, const QuotaEntity *entity)
{
    if (entity->address.kind == NAME_GIVEN)
        return arena_printf(arena, "ips '%s'", entity->address.text.data).data;
    return entity->address.kind ? "default ips" : quota_entity_label(arena, entity, "default");
}

static void show(const ConfigsJob *job, const StoredEntity *stored)
{
    g_autoptr(Properties) ordered = properties_in_java_order(stored->config, properties_count(stored->config));
    if (job->described) {
        quotas_add_json(job, &stored->entity, ordered);
        return;
    }
    printf("Configs for %s are ", label_of(job->arena, &stored->entity));
    FOR_EACH_PROPERTY (property, ordered)
        printf("%s%s=%s", property == properties_next(ordered, NULL) ? "" : ",", property->name, property->value);
    putchar('\n');
}

static bool describe(const ConfigsJob *job, Zk zk, GError **error)
{
    StoredEntities found = {0};
    if (!zk_check(quota_entities_find(zk, job->arena, job->entity, &found), "read",
                  zk_child_path(job->arena, ZK_CONFIG, str_of(job->type->plural)), error))
        return false;
    /* The node of a user may be there only to hold those of its clients. */
    bool skips_empty = job->entity.user.kind == NAME_ANY && !job->entity.client.kind;
    bool are_all_readable = true;
    FOR_EACH (stored, found) {
        are_all_readable &= stored->config != NULL;
        if (stored->config && (!skips_empty || properties_count(stored->config) > 0))
            show(job, stored);
    }
    return are_all_readable;
}

/* Checks the value, and replaces a password with what is stored for it. */
static bool prepare_edit(const ConfigsJob *job, ConfigEdit *edit, GError **error)
{
    const Setting *key = quota_key_find(&job->entity, edit->name);
    if (key) {
        const char *complaint = quota_check_text(job->arena, key, edit->value.data);
        return !complaint || FAIL_WITH(error, "%s", complaint);
    }
    NewCredential wanted;
    if (!credentials_read(edit, &wanted, error))
        return false;
    ScramCredential credential = scram_credential_new(job->arena, wanted.hash, wanted.password, wanted.iterations);
    edit->value = str_of(scram_credential_format(job->arena, &credential));
    return true;
}

static Refusal check_change(void *context, const Properties *before, const Properties *after G_GNUC_UNUSED)
{
    const ConfigsJob *job = context;
    g_autoptr(GError) error = NULL;
    return configs_check_names(job, before, &error) ? ACCEPTED
                                                    : REFUSE(job->arena, KAFKA_INVALID_CONFIG, "%s", error->message);
}

static bool alter(const ConfigsJob *job, Zk zk, GError **error)
{
    if (!quotas_check_names(job, "--zookeeper", error))
        return false;
    FOR_EACH (edit, job->edits)
        if (edit->config_operation == CONFIG_SET && !prepare_edit(job, edit, error))
            return false;
    ConfigChange change = {quota_entity_znode(job->arena, &job->entity), job->edits, .check = check_change,
                           .context = (void *)job};
    Refusal refusal = config_change(zk, job->arena, &change);
    if (refusal.code != KAFKA_NONE)
        return FAIL_WITH(error, "%s", refusal.message.data);
    printf("Completed updating config for entity: %s.\n", label_of(job->arena, &job->entity));
    return true;
}

bool quotas_with_zookeeper(const ConfigsJob *job, Zk zk, GError **error)
{
    return options_has(job->options, "alter") ? alter(job, zk, error) : describe(job, zk, error);
}
