/* with_zookeeper.c - kafka-configs --zookeeper, which prints what Kafka 2.8's does. It needs no broker. */
#include <stdio.h>

#include "cluster/config_changes.h"
#include "config/broker_rules.h"
#include "config/stored_passwords.h"
#include "config/topic_config.h"
#include "tools/configs/configs.h"
#include "tools/connect.h"
#include "tools/java_order.h"
#include "zk/paths.h"
#include "zk/reads.h"

static const char *node_name(const ConfigsJob *job)
{
    return *job->name ? job->name : ZK_DEFAULT_ENTITY;
}

static const char *label_of(const ConfigsJob *job, const char *node)
{
    const char *type = job->type->resource_type == CONFIG_RESOURCE_TOPIC ? "topic" : "brokers";
    return g_str_equal(node, ZK_DEFAULT_ENTITY) ? arena_printf(job->arena, "default %s", type).data
                                                : arena_printf(job->arena, "%s '%s'", type, node).data;
}

static void print_entity(const ConfigsJob *job, const char *node, const Properties *config)
{
    g_autoptr(Properties) ordered = properties_in_java_order(config, properties_count(config));
    printf("Configs for %s are ", label_of(job, node));
    FOR_EACH_PROPERTY (property, ordered)
        printf("%s%s=%s", property == properties_next(ordered, NULL) ? "" : ",", property->name, property->value);
    putchar('\n');
}

static void add_entity(const ConfigsJob *job, const char *node, const Properties *config)
{
    const char *name = g_str_equal(node, ZK_DEFAULT_ENTITY) ? "" : node;
    DescribedConfigArray configs;
    ARENA_ARRAY_RESERVE(job->arena, &configs, properties_count(config));
    FOR_EACH_PROPERTY (property, config)
        ARRAY_PUSH(&configs, (DescribedConfig){.name = str_of(property->name),
                                               .value = str_of(property->value),
                                               .config_source = (int8_t)configs_own_source(job, name)});
    configs_add_json(job, name, configs);
}

static bool describe(const ConfigsJob *job, Zk zk, GError **error)
{
    const char *parent = zk_child_path(job->arena, ZK_CONFIG, str_of(job->type->plural));
    Str only = str_of(job->name ? node_name(job) : NULL);
    StrArray nodes = {&only, 1};
    ZkStatus status = job->name ? ZK_OK : zk_list(zk, job->arena, parent, &nodes);
    if (status == ZK_NO_NODE)
        return true;
    ZkEntityConfigs entities;
    if (!zk_check(status, "list", parent, error) ||
        !zk_check(zk_read_configs(zk, job->arena, job->type->plural, nodes, &entities), "read", parent, error))
        return false;

    /* A node that cannot be read has been named on standard error, and hides none of the others. */
    bool are_all_readable = true;
    FOR_EACH (entity, entities) {
        are_all_readable &= entity->config != NULL;
        if (entity->config)
            (job->described ? add_entity : print_entity)(job, entity->name.data, entity->config);
    }
    return are_all_readable;
}

static bool check_topic_exists(const ConfigsJob *job, Zk zk, GError **error)
{
    const char *path = zk_topic_path(job->arena, str_of(job->name));
    ZkStatus status = zk_get(zk, job->arena, path, &(ZkNode){0});
    if (status == ZK_NO_NODE)
        return FAIL_WITH(error, "Topic '%s' does not exist.", job->name);
    return zk_check(status, "read", path, error);
}

static bool sets_more_than_throttles(const ConfigsJob *job)
{
    FOR_EACH (edit, job->edits) {
        const Setting *setting = setting_find(SCOPE_BROKER, edit->name.data);
        if (edit->config_operation == CONFIG_SET && !(setting && setting->is_throttle))
            return true;
    }
    return false;
}

/* A running broker can check a change against its other settings, so it must be asked. */
static bool check_brokers_are_down(const ConfigsJob *job, Zk zk, GError **error)
{
    if (!sets_more_than_throttles(job))
        return true;
    StrArray ids;
    ZkStatus status = zk_list(zk, job->arena, ZK_BROKER_IDS, &ids);
    if (status == ZK_NO_NODE)
        return true;
    if (!zk_check(status, "list", ZK_BROKER_IDS, error))
        return false;
    FOR_EACH (id, ids)
        if (!*job->name || str_equal(*id, str_of(job->name)))
            return fail(error, ERROR_CONFIG,
                        CAUSE("Broker %s is running, so --zookeeper may set only its throttles", id->data),
                        REMEDY("Use --bootstrap-server."));
    return true;
}

static Refusal check_change(void *context, const Properties *before, const Properties *after)
{
    const ConfigsJob *job = context;
    g_autoptr(GError) error = NULL;
    bool is_valid =
        configs_check_names(job, before, &error) &&
        (job->type->resource_type == CONFIG_RESOURCE_TOPIC
             ? topic_config_validate(NULL, after, &error)
             : broker_settings_check(*job->name ? DYNAMIC_THIS_BROKER : DYNAMIC_ALL_BROKERS, before, after, &error));
    return is_valid ? ACCEPTED : REFUSE(job->arena, KAFKA_INVALID_CONFIG, "%s", error->message);
}

/* They are not refused, since the brokers may be Kafka's. */
static void warn_of_unused(const ConfigsJob *job)
{
    FOR_EACH (edit, job->edits) {
        const char *reason = setting_why_not_dynamic(edit->name.data);
        if (reason && edit->config_operation == CONFIG_SET)
            fprintf(stderr, "%s is stored, but has no effect on an Odradek broker: %s.\n", edit->name.data, reason);
    }
}

/* The password.encoder.* settings among the edits say how, and are not stored. */
static bool encode_passwords(ConfigsJob *job, GError **error)
{
    g_autoptr(Properties) encoder = properties_new();
    ConfigEditArray kept;
    ARENA_ARRAY_RESERVE(job->arena, &kept, job->edits.count);
    const char *password = NULL;
    FOR_EACH (edit, job->edits) {
        bool sets = edit->config_operation == CONFIG_SET;
        if (sets && is_stored_as_password(edit->name.data))
            password = edit->name.data;
        if (!sets || !g_str_has_prefix(edit->name.data, PASSWORD_ENCODER_PREFIX)) {
            ARRAY_PUSH(&kept, *edit);
            continue;
        }
        const Setting *setting = setting_find(SCOPE_BROKER, edit->name.data);
        const char *complaint =
            setting ? setting_parse(job->arena, setting, SCOPE_BROKER, edit->value.data, &(SettingValue){0})
                    : "there is no such setting";
        if (complaint)
            return FAIL_WITH(error, "Invalid %s: %s", edit->name.data, complaint);
        properties_set(encoder, edit->name.data, edit->value.data);
    }
    job->edits = kept;
    if (!password || !*job->name) /* a password for all brokers is refused later */
        return true;
    if (!properties_find(encoder, PASSWORD_ENCODER_SECRET))
        return fail(error, ERROR_CONFIG, CAUSE(PASSWORD_ENCODER_SECRET " must be specified to update %s", password),
                    REMEDY("Add the broker's secret to the same change. It is not stored."));
    Refusal refusal = config_edits_encode_passwords(job->arena, encoder, &job->edits);
    return refusal.code == KAFKA_NONE || FAIL_WITH(error, "%s", refusal.message.data);
}

static bool alter(ConfigsJob *job, Zk zk, GError **error)
{
    const ConfigEdit *format = configs_find_edit(job->edits, "message.format.version");
    if (format && format->value.data)
        printf("WARNING: The configuration message.format.version=%s is specified. This configuration will be ignored "
               "if the version is newer than the inter.broker.protocol.version specified in the broker.\n",
               format->value.data);

    bool is_for_topic = job->type->resource_type == CONFIG_RESOURCE_TOPIC;
    if (!(is_for_topic ? check_topic_exists(job, zk, error)
                       : encode_passwords(job, error) && check_brokers_are_down(job, zk, error)))
        return false;
    ConfigChange change = {
        {job->type->plural, node_name(job)}, job->edits, .check = check_change, .context = (void *)job};
    Refusal refusal = config_change(zk, job->arena, &change);
    if (refusal.code != KAFKA_NONE)
        return FAIL_WITH(error, "%s", refusal.message.data);
    if (!is_for_topic)
        warn_of_unused(job);
    printf("Completed updating config for entity: %s.\n", label_of(job, node_name(job)));
    return true;
}

bool configs_with_zookeeper(const ConfigsJob *job, GError **error)
{
    if (job->type->resource_type == CONFIG_RESOURCE_BROKER_LOGGER)
        return FAIL_WITH(error, "Log levels are not kept in ZooKeeper. Use --bootstrap-server for broker-loggers.");
    if (!job->described)
        puts("Warning: --zookeeper is deprecated and will be removed in a future version of Kafka.\n"
             "Use --bootstrap-server instead to specify a broker to connect to.");
    g_autoptr(ZkSession) session = connect_to_zookeeper(job->options, error);
    if (!session)
        return false;
    Zk zk = zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS);
    if (job->type->quota_type)
        return quotas_with_zookeeper(job, zk, error);
    ConfigsJob altering = *job;
    return options_has(job->options, "alter") ? alter(&altering, zk, error) : describe(job, zk, error);
}
