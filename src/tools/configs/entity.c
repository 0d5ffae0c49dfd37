/* entity.c - the entity that the flags of kafka-configs name. */
#include "base/nearest_name.h"
#include "cluster/topic_rules.h"
#include "net/hosts.h"
#include "tools/configs/configs.h"

/* Only a user and a client go together. */
enum { MAX_PARTS = 2 };

static const EntityType entity_types[] = {
    {"topics", "topic", CONFIG_RESOURCE_TOPIC},
    {"brokers", "broker", CONFIG_RESOURCE_BROKER},
    {"broker-loggers", "broker-logger", CONFIG_RESOURCE_BROKER_LOGGER},
    {"users", "user", .quota_type = "user"},
    {"clients", "client", .quota_type = "client-id"},
    {"ips", "ip", .quota_type = "ip"},
};

/* In Kafka's order, which decides the one that --alter reports. */
static const struct {
    const char *flag, *type;
    bool names_default;
} short_forms[] = {
    {"topic", "topics"},
    {"client", "clients"},
    {"user", "users"},
    {"broker", "brokers"},
    {"broker-logger", "broker-loggers"},
    {"ip", "ips"},
    {"client-defaults", "clients", true},
    {"user-defaults", "users", true},
    {"broker-defaults", "brokers", true},
    {"ip-defaults", "ips", true},
};

/* The names belong to the types in turn. An empty one is the default, and NULL is every entity of the type. */
typedef struct {
    const EntityType *types[MAX_PARTS];
    const char *names[MAX_PARTS];
    size_t type_count, name_count;
} Parts;

static const EntityType *find_type(const char *plural, GError **error)
{
    NearestName nearest = {.typed = plural};
    for (size_t i = 0; i < G_N_ELEMENTS(entity_types); i++) {
        if (g_str_equal(entity_types[i].plural, plural))
            return &entity_types[i];
        nearest_name_consider(&nearest, entity_types[i].plural);
    }
    if (g_str_equal(plural, "client-metrics"))
        fail(error, ERROR_CONFIG, CAUSE("Only a KRaft cluster has client-metrics, and Odradek runs with ZooKeeper"),
             NO_REMEDY);
    else
        fail(error, ERROR_CONFIG,
             CAUSE("Invalid entity type %s, the entity type must be one of topics, clients, users, brokers, ips, "
                   "broker-loggers",
                   plural),
             nearest.best ? REMEDY("Did you mean %s?", nearest.best) : NO_REMEDY);
    return NULL;
}

static bool is_user_or_client(const EntityType *type)
{
    return g_str_equal(type->plural, "users") || g_str_equal(type->plural, "clients");
}

static bool add_type(Parts *parts, const char *plural, GError **error)
{
    const EntityType *type = find_type(plural, error);
    if (!type)
        return false;
    for (size_t i = 0; i < parts->type_count; i++)
        if (parts->types[i] == type || !is_user_or_client(parts->types[i]) || !is_user_or_client(type))
            return FAIL_WITH(error,
                             "Name one entity at a time, not both %s and %s. Only users and clients go together.",
                             parts->types[i]->plural, plural);
    parts->types[parts->type_count++] = type;
    return true;
}

/* An empty name stands for the default entity, which a script's unset variable must not choose. */
static bool add_name(Parts *parts, const char *flag, const char *name, GError **error)
{
    if (name && !*name)
        return FAIL_WITH(error, "--%s is empty. Give a name, or --entity-default.", flag);
    if (parts->name_count == parts->type_count)
        return FAIL_WITH(error, "Give one --entity-name or --entity-default for each --entity-type.");
    parts->names[parts->name_count++] = name ?: "";
    return true;
}

static bool read_long_form(const Options *options, Parts *parts, GError **error)
{
    for (const char *const *type = options_all(options, "entity-type"); *type; type++)
        if (!add_type(parts, *type, error))
            return false;
    const char *const *names = options_all(options, "entity-name");
    for (const char *const *flag = options_in_order(options); *flag; flag++) {
        bool is_name = g_str_equal(*flag, "entity-name");
        if ((is_name || g_str_equal(*flag, "entity-default")) &&
            !add_name(parts, *flag, is_name ? *names++ : NULL, error))
            return false;
    }
    return true;
}

static bool read_parts(const Options *options, Parts *parts, GError **error)
{
    bool uses_long_form = options_has(options, "entity-type") || options_has(options, "entity-name") ||
                          options_has(options, "entity-default");
    for (size_t i = 0; i < G_N_ELEMENTS(short_forms); i++) {
        const char *flag = short_forms[i].flag;
        if (!options_has(options, flag))
            continue;
        if (uses_long_form)
            return FAIL_WITH(error, "--entity-{type,name,default} should not be used in conjunction with specific "
                                    "entity flags");
        if (!add_type(parts, short_forms[i].type, error) ||
            !add_name(parts, flag, short_forms[i].names_default ? NULL : options_get(options, flag), error))
            return false;
    }
    if (parts->type_count == 0 && !options_has(options, "entity-type"))
        return FAIL_WITH(error, "At least one entity type must be specified, such as --entity-type topics");
    return !uses_long_form || read_long_form(options, parts, error);
}

static bool check_resource_name(ConfigsJob *job, GError **error)
{
    ConfigResourceType type = job->type->resource_type;
    bool alters = options_has(job->options, "alter");
    if (!job->name && (alters || type == CONFIG_RESOURCE_BROKER_LOGGER))
        return FAIL_WITH(error, "An entity name%s must be specified with --%s of %s",
                         type == CONFIG_RESOURCE_BROKER ? " or --entity-default" : "", alters ? "alter" : "describe",
                         job->type->plural);
    if (!job->name)
        return true;
    if (!*job->name)
        return type == CONFIG_RESOURCE_BROKER ||
               FAIL_WITH(error, "There is no default entity for %s: give --entity-name", job->type->plural);

    if (type == CONFIG_RESOURCE_TOPIC) {
        Refusal refusal = check_topic_name(job->arena, str_of(job->name));
        return refusal.code == KAFKA_NONE || FAIL_WITH(error, "%s", refusal.message.data);
    }
    int32_t id;
    if (!config_resource_broker_id(str_of(job->name), &id))
        return FAIL_WITH(error, "The entity name for %s must be a valid integer broker id, but it is: %s",
                         job->type->plural, job->name);
    job->name = arena_printf(job->arena, "%d", id).data;
    return true;
}

static bool read_quota_entity(ConfigsJob *job, const Parts *parts, GError **error)
{
    if (options_has(job->options, "alter") && parts->name_count < parts->type_count)
        return FAIL_WITH(error,
                         "--entity-name or --entity-default must be specified with each --entity-type for --alter");
    for (size_t i = 0; i < parts->type_count; i++) {
        const char *name = parts->names[i];
        *quota_entity_part(&job->entity, str_of(parts->types[i]->quota_type)) =
            name ? entity_name_of(str_of(*name ? name : NULL)) : ANY_NAME;
    }
    if (job->entity.address.kind != NAME_GIVEN)
        return true;
    g_auto(GStrv) addresses = host_addresses(quota_entity_znode(job->arena, &job->entity).name);
    return addresses ||
           FAIL_WITH(error, "The entity name for ips must be a valid IP or resolvable host, but it is: %s", job->name);
}

bool configs_read_entity(ConfigsJob *job, GError **error)
{
    Parts parts = {0};
    if (!read_parts(job->options, &parts, error))
        return false;
    job->type = parts.types[0];
    job->name = parts.names[0];
    return job->type->quota_type ? read_quota_entity(job, &parts, error) : check_resource_name(job, error);
}
