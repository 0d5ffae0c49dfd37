#include "config/broker_config.h"

#include "base/logging.h"
#include "config/connection_limits.h"
#include "config/listeners.h"
#include "config/server_file.h"
#include "config/stored_passwords.h"

#define SELECTOR_PACKAGE "org.apache.kafka.common.replica."

static void store_fields(BrokerConfig *config)
{
    FOR_EACH (setting, all_settings)
        if (setting->broker_field.size > 0)
            setting_store(setting, setting->broker_field, config, server_file_value(config, setting->name));
    if (config->broker_rack && !*config->broker_rack)
        config->broker_rack = NULL;
    if (!server_file_has(config, "zookeeper.connection.timeout.ms"))
        config->zookeeper_connection_timeout_ms = config->zookeeper_session_timeout_ms;
}

static bool resolve_broker_id(BrokerConfig *config, GError **error)
{
    bool has_node_id = server_file_has(config, "node.id");
    const char *name = has_node_id ? "node.id" : "broker.id";
    int32_t id = (int32_t)server_file_value(config, name).number;
    if (server_file_has(config, "broker.id") && id != config->broker_id)
        return server_file_refuse(config, name, error, CAUSE("broker.id is %d", config->broker_id),
                                  REMEDY("Keep only one of them."));
    if (config->broker_id_generation_enable && id > config->reserved_broker_max_id)
        return server_file_refuse(
            config, name, error,
            CAUSE("ids above reserved.broker.max.id (%d) are kept for generated ones", config->reserved_broker_max_id),
            REMEDY("Raise that, or set broker.id.generation.enable=false."));
    if (!config->broker_id_generation_enable && id < 0)
        return server_file_refuse(config, name, error, CAUSE("broker.id.generation.enable is false"),
                                  REMEDY("Set broker.id to 0 or more."));
    config->broker_id = id;

    /* Kafka describes both names as written if either is. */
    const char *other_name = has_node_id ? "broker.id" : "node.id";
    if (server_file_has(config, name) && !server_file_has(config, other_name))
        properties_set(config->written, other_name, properties_get(config->written, name));
    return true;
}

static bool check_zookeeper(const BrokerConfig *config, GError **error)
{
    if (config->zookeeper_connect && *config->zookeeper_connect)
        return true;
    return server_file_refuse(config, "zookeeper.connect", error, CAUSE("a broker needs ZooKeeper"),
                              REMEDY("Add a line such as zookeeper.connect=localhost:2181."));
}

static bool resolve_versions(BrokerConfig *config, GError **error)
{
    config->ibp = ibp_parse(server_file_value(config, "inter.broker.protocol.version").text);
    if (!ibp_is_servable(config->ibp))
        return server_file_refuse(config, "inter.broker.protocol.version", error,
                                  CAUSE("Odradek can join clusters from 0.10.2 on"),
                                  REMEDY("Upgrade the cluster with Apache Kafka first."));

    const char *format_name = "log.message.format.version";
    const Ibp *format = ibp_parse(server_file_value(config, format_name).text);
    if (!config->ibp->magic_is_fixed && server_file_has(config, format_name) && format->magic > config->ibp->magic)
        return server_file_refuse(
            config, format_name, error,
            CAUSE("brokers at inter.broker.protocol.version %s cannot read it", config->ibp->name),
            REMEDY("Lower it, or raise inter.broker.protocol.version."));
    return true;
}

/* Java reads each byte of UTF-8 text as a letter, so for the same line it uses a directory of another name. */
static char *directory_that_java_used(const char *written)
{
    g_autofree char *misread = g_convert(written, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    bool holds_the_data =
        misread && !g_file_test(written, G_FILE_TEST_EXISTS) && g_file_test(misread, G_FILE_TEST_IS_DIR);
    return holds_the_data ? g_steal_pointer(&misread) : NULL;
}

/* What a shell would have expanded or removed. Kafka takes it literally too, so it cannot be refused. */
static bool looks_like_shell_text(const char *written)
{
    return strchr("~\"'", written[0]) || strchr(written, '$') || strstr(written, " #");
}

static bool add_log_dir(BrokerConfig *config, const char *setting, const char *written, GError **error)
{
    g_autofree char *javas = directory_that_java_used(written);
    if (javas)
        return server_file_refuse(
            config, setting, error,
            CAUSE("%s does not exist, but Apache Kafka read that name as %s, which does", written, javas),
            REMEDY("Move the data to a directory with a plain ASCII name."));
    g_autofree char *path = g_canonicalize_filename(written, NULL);
    FOR_EACH (earlier, config->log_dirs)
        if (strcmp(*earlier, path) == 0)
            return server_file_refuse(config, setting, error, CAUSE("%s is listed twice", path), REMEDY("Remove one."));
    if (looks_like_shell_text(written))
        LOG_WARN("%s: quotes, comments, ~ and $ have no meaning in %s, so the directory is %s", config->path, setting,
                 path);
    ARRAY_PUSH(&config->log_dirs, arena_cstr(&config->arena, str_of(path)));
    return true;
}

static bool resolve_log_dirs(BrokerConfig *config, GError **error)
{
    const char *setting = server_file_has(config, "log.dirs") ? "log.dirs" : "log.dir";
    g_auto(GStrv) items = setting_split_list(server_file_value(config, setting).text);
    ARENA_ARRAY_RESERVE(&config->arena, &config->log_dirs, g_strv_length(items));
    for (char **item = items; *item; item++)
        if (**item && !add_log_dir(config, setting, *item, error))
            return false;
    if (config->log_dirs.count == 0)
        return server_file_refuse(config, setting, error, CAUSE("it names no directory"),
                                  REMEDY("Name the directory that holds this broker's data."));
    return true;
}

static bool check_retention(BrokerConfig *config, GError **error)
{
    const Setting *setting = setting_find(SCOPE_BROKER, "log.retention.ms");
    while (!server_file_has(config, setting->name) && setting->falls_back_to)
        setting = setting_fallback(setting);
    if (server_file_value(config, setting->name).number != 0)
        return true;
    return server_file_refuse(config, setting->name, error, CAUSE("records would be deleted at once"),
                              REMEDY("Write 1 or more, or -1 to keep them forever."));
}

static bool resolve_replication(BrokerConfig *config, GError **error)
{
    const char *selector = server_file_value(config, "replica.selector.class").text ?: "";
    config->reads_from_nearest_replica = strcmp(selector, SELECTOR_PACKAGE "RackAwareReplicaSelector") == 0;
    if (*selector && !config->reads_from_nearest_replica && strcmp(selector, SELECTOR_PACKAGE "LeaderSelector") != 0)
        return server_file_refuse(config, "replica.selector.class", error, CAUSE("Odradek cannot load Java classes"),
                                  REMEDY("Name " SELECTOR_PACKAGE "RackAwareReplicaSelector, or remove the setting."));

    int32_t wait_ms = config->replica_fetch_wait_max_ms;
    const char *shorter = config->replica_socket_timeout_ms < wait_ms ? "replica.socket.timeout.ms"
                          : config->replica_lag_time_max_ms < wait_ms ? "replica.lag.time.max.ms"
                                                                      : NULL;
    if (shorter)
        return server_file_refuse(
            config, server_file_has(config, shorter) ? shorter : "replica.fetch.wait.max.ms", error,
            CAUSE("%s is less than replica.fetch.wait.max.ms, so idle followers would time out", shorter),
            REMEDY("Raise the first, or lower the second."));
    return true;
}

static bool resolve_http_address(BrokerConfig *config, GError **error)
{
    const char *address = server_file_value(config, "odradek.http.address").text ?: "";
    return !*address ||
           endpoint_parse(&config->arena, arena_printf(&config->arena, "http://%s", address).data,
                          &config->odradek_http_address) ||
           server_file_refuse(config, "odradek.http.address", error, CAUSE("it is not an address"),
                              REMEDY("Write it as host:port, such as 127.0.0.1:9404."));
}

BrokerConfig *broker_config_new(const char *path, const Properties *written, GError **error)
{
    g_autoptr(BrokerConfig) config = g_new0(BrokerConfig, 1);
    config->path = g_strdup(path);
    config->written = properties_copy(written);
    if (!server_file_check(config, error))
        return NULL;
    store_fields(config);
    bool is_valid = check_zookeeper(config, error) && password_encoder_check(config->written, error) &&
                    resolve_broker_id(config, error) && resolve_versions(config, error) &&
                    listeners_resolve(config, error) && resolve_log_dirs(config, error) &&
                    check_retention(config, error) && connection_limits_check(config, error) &&
                    resolve_replication(config, error) && resolve_http_address(config, error);
    return is_valid ? g_steal_pointer(&config) : NULL;
}

Properties *broker_config_read_file(const char *path, const Properties *overrides, GError **error)
{
    Properties *written = properties_load(path, error);
    FOR_EACH_PROPERTY (override, written ? overrides : NULL)
        properties_set(written, override->name, override->value);
    return written;
}

BrokerConfig *broker_config_load(const char *path, const Properties *overrides, GError **error)
{
    g_autoptr(Properties) written = broker_config_read_file(path, overrides, error);
    return written ? broker_config_new(path, written, error) : NULL;
}

bool broker_config_complete(BrokerConfig *config, const Properties *lines, GError **error)
{
    FOR_EACH_PROPERTY (line, lines)
        properties_set(config->written, line->name, line->value);
    store_fields(config);
    if (!resolve_versions(config, error) || !resolve_replication(config, error))
        return false;
    if (config->ibp->magic_is_fixed)
        server_file_note_unused(config, "log.message.format.version",
                                "from inter-broker version 3.0 on, records are in format 2");
    return true;
}

void broker_config_free(BrokerConfig *config)
{
    if (!config)
        return;
    properties_free(config->written);
    arena_release(&config->arena);
    g_free(config->path);
    g_free(config);
}
