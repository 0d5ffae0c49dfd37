#include <fcntl.h>
#include <unistd.h>

#include "base/logging.h"
#include "config/describe.h"
#include "config/topic_config.h"
#include "unit.h"

#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "\"%s\" is not in: %s", part, text)

static Properties *parse(const char *text)
{
    Properties *properties = properties_parse(str_of(text), NULL);
    ck_assert_ptr_nonnull(properties);
    return properties;
}

static BrokerConfig *try_load(const char *lines, GError **error)
{
    g_autofree char *text = g_strconcat("zookeeper.connect=zk:2181\n", lines, NULL);
    g_autoptr(Properties) written = parse(text);
    return broker_config_new("server.properties", written, error);
}

static BrokerConfig *load(const char *lines)
{
    g_autoptr(GError) error = NULL;
    BrokerConfig *config = try_load(lines, &error);
    ck_assert_msg(config, "%s", error ? error->message : "");
    return config;
}

static char *log_path(void)
{
    return g_build_filename(unit_directory(), "server.log", NULL);
}

static void start_capturing_log(void)
{
    g_autofree char *path = log_path();
    logging_configure(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), LEVEL_INFO);
}

static char *captured_log(void)
{
    g_autofree char *path = log_path();
    char *text;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static void set_layer(DynamicConfig *dynamic, DynamicLayer which, const char *lines)
{
    g_autoptr(Properties) values = parse(lines);
    dynamic_config_set(dynamic, which, values);
}

static LogConfig resolve(const char *file, const char *all_brokers, const char *this_broker, const char *topic)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config = load(file);
    g_autoptr(DynamicConfig) dynamic = dynamic_config_new(config);
    set_layer(dynamic, DYNAMIC_ALL_BROKERS, all_brokers);
    set_layer(dynamic, DYNAMIC_THIS_BROKER, this_broker);
    g_autoptr(Properties) overrides = parse(topic);
    return topic_config_resolve(dynamic, "orders", overrides);
}

TEST(config, every_row_of_the_table_is_sound)
{
    g_auto(Arena) arena = {};
    FOR_EACH (setting, all_settings) {
        SettingScope scope = setting->name ? SCOPE_BROKER : SCOPE_TOPIC;
        const char *name = setting_name(setting, scope);
        SettingValue value;
        ck_assert_msg(setting_find(scope, name) == setting, "%s is listed twice", name);
        ck_assert_msg(!setting_parse(&arena, setting, scope, setting->default_text, &value), "%s: bad default", name);
        ck_assert_pstr_eq(value.text, setting->default_text);
        ck_assert_msg((setting->effect == WORKS) == (setting->doc != NULL), "%s: only what works has a doc", name);
        ck_assert_msg(!setting->falls_back_to || setting_fallback(setting), "%s: unknown fallback", name);

        size_t size = setting->broker_field.size ?: setting->log_field.size;
        size_t fitting = setting->type == CONFIG_BOOLEAN  ? sizeof(bool)
                         : setting->type == CONFIG_LONG   ? sizeof(int64_t)
                         : setting->type == CONFIG_DOUBLE ? sizeof(double)
                         : setting->type == CONFIG_STRING ? sizeof(char *)
                                                          : sizeof(int32_t);
        ck_assert_msg(size == 0 || size == fitting, "%s does not fit its field", name);
    }
}

TEST(config, one_line_is_enough)
{
    g_autoptr(BrokerConfig) config = load("");
    ck_assert_int_eq(config->broker_id, -1);
    ck_assert_ptr_eq(config->ibp, ibp_latest());
    ck_assert_int_eq(config->zookeeper_connection_timeout_ms, 18000);
    ck_assert_str_eq(config->log_dirs.items[0], "/tmp/kafka-logs");
    ck_assert_str_eq(config->inter_broker_listener_name, "PLAINTEXT");
    ck_assert(config->delete_topic_enable && !config->reads_from_nearest_replica && !config->broker_rack);
}

static void assert_endpoints(const char *lines, const char *expected)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config = load(lines);
    g_autoptr(GString) found = g_string_new("");
    FOR_EACH (endpoint, config->listeners)
        g_string_append_printf(found, "%s ", endpoint_format(&config->arena, endpoint));
    g_string_append(found, "as");
    FOR_EACH (endpoint, config->advertised_listeners)
        g_string_append_printf(found, " %s", endpoint_format(&config->arena, endpoint));
    ck_assert_str_eq(found->str, expected);
}

TEST(config, listeners_come_from_new_and_old_settings)
{
    assert_endpoints("", "PLAINTEXT://:9092 as PLAINTEXT://:9092");
    assert_endpoints("port=1\nhost.name=::1", "PLAINTEXT://[::1]:1 as PLAINTEXT://[::1]:1");
    assert_endpoints("port=1\nadvertised.host.name=b", "PLAINTEXT://:1 as PLAINTEXT://b:1");
    assert_endpoints("host.name=a\nadvertised.port=2", "PLAINTEXT://a:9092 as PLAINTEXT://a:2");
    assert_endpoints("port=1\nlisteners=plaintext://a:3,", "PLAINTEXT://a:3 as PLAINTEXT://a:3");
    assert_endpoints("listeners=in://0.0.0.0:1, out://[::1]:1\nadvertised.listeners=IN://a:2\n"
                     "listener.security.protocol.map=in:plaintext, OUT : PLAINTEXT\ninter.broker.listener.name=in",
                     "IN://0.0.0.0:1 OUT://[::1]:1 as IN://a:2");
}

TEST(config, a_bad_or_unsafe_setting_stops_the_start)
{
    static const char *const cases[][2] = {
        {"\nnum.partitions=many", "server.properties, line 3: num.partitions=many: Not a number of type INT"},
        {"num.partitions=0", "at least 1"},
        {"num.partitions=3 # three", "A comment must stand on a line of its own"},
        {"log.segment.bytes=2147483648", "Not a number of type INT"},
        {"log.cleanup.policy=delete,compat", "one of: compact, delete"},
        {"log.retention.minutes=0", "line 2: log.retention.minutes=0"},
        {"zookeeper.connect=", "needs ZooKeeper"},
        {"broker.id=1001", "reserved.broker.max.id (1000)"},
        {"broker.id=1\nnode.id=2", "broker.id is 1"},
        {"broker.id.generation.enable=false", "broker.id is not set"},
        {"inter.broker.protocol.version=0.10.1", "from 0.10.2 on"},
        {"inter.broker.protocol.version=0.10.2\nlog.message.format.version=1.0", "cannot read it"},
        {"log.dirs=/a,/b/../a/", "/a is listed twice"},
        {"log.dirs=,", "names no directory"},
        {"replica.lag.time.max.ms=100", "less than replica.fetch.wait.max.ms"},
        {"replica.selector.class=com.example.Mine", "cannot load Java classes"},
        {"listeners=localhost:9092", "is not an endpoint"},
        {"listeners=PLAINTEXT://0.0.0.0:9092", "listeners=PLAINTEXT://0.0.0.0:9092: advertised.listeners cannot use"},
        {"listeners=PLAINTEXT://:1,PLAINTEXT://:2", "two listeners are named PLAINTEXT"},
        {"listeners=A://:1", "Add A:PLAINTEXT"},
        {"listeners=A://:1,B://:1\nlistener.security.protocol.map=A:PLAINTEXT,B:PLAINTEXT", "both use port 1"},
        {"listeners=A://:1\nlistener.security.protocol.map=A:PLAINTEXT", "Set inter.broker.listener.name"},
        {"advertised.listeners=A://a:1\nlistener.security.protocol.map=A:PLAINTEXT,PLAINTEXT:PLAINTEXT",
         "A is advertised"},
        {"inter.broker.listener.name=PLAINTEXT\nsecurity.inter.broker.protocol=PLAINTEXT", "only one"},
        {"control.plane.listener.name=PLAINTEXT", "inter-broker listener already"},
        {"authorizer.class.name=com.example.Gate", "not safe"},
        {"password.encoder.secret=a\npassword.encoder.key.length=100", "a key of 100 bits is not known"},
        {"create.topic.policy.class.name=com.example.Mine", "not safe"},
        {"remote.log.storage.system.enable=true", "not safe"},
        {"process.roles=broker", "KRaft"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        ck_assert_msg(!try_load(cases[i][0], &error), "accepted: %s", cases[i][0]);
        ASSERT_CONTAINS(error->message, cases[i][1]);
    }
}

TEST(config, an_override_beats_the_file_and_takes_the_blame)
{
    g_autofree char *path = g_build_filename(unit_directory(), "server.properties", NULL);
    ck_assert(g_file_set_contents(path, "zookeeper.connect=zk:2181\nbroker.id=1\n", -1, NULL));
    g_autoptr(Properties) overrides = parse("broker.id=2");
    g_autoptr(BrokerConfig) config = broker_config_load(path, overrides, NULL);
    ck_assert_int_eq(config->broker_id, 2);

    properties_set(overrides, "broker.id", "two");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(broker_config_load(path, overrides, &error));
    ASSERT_CONTAINS(error->message, "--override: broker.id=two");
}

TEST(config, data_that_java_put_under_a_misread_name_is_not_left_behind)
{
    g_autofree char *misread = g_build_filename(unit_directory(), "donnÃ©es", NULL);
    ck_assert_int_eq(g_mkdir_with_parents(misread, 0700), 0);
    g_autofree char *line = g_strdup_printf("log.dirs=%s/données", unit_directory());
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_load(line, &error));
    ASSERT_CONTAINS(error->message, misread);
}

TEST(config, what_has_no_effect_is_named_in_the_log_without_secrets)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config = load("num.io.threads=4\nlog.retention.huors=1\nretention.ms=5\n"
                                          "ssl.key.password=hunter2\nssl.key.pasword=hunter2\nzookeeper.set.acl=false\n"
                                          "metric.reporters=com.example.Mine\nzookeeper.sync.time.ms=2000");
    g_autofree char *log = captured_log();
    ASSERT_CONTAINS(log, "line 2: num.io.threads has no effect: each connection");
    ASSERT_CONTAINS(log, "Did you mean log.retention.hours?");
    ASSERT_CONTAINS(log, "Did you mean log.retention.ms?");
    ASSERT_CONTAINS(log, "WARN server.properties: metric.reporters");
    ASSERT_CONTAINS(log, "zookeeper.sync.time.ms has no effect: Kafka has removed it");
    ck_assert_ptr_null(strstr(log, "hunter2"));
}

TEST(config, shell_syntax_in_a_log_directory_is_kept_with_a_warning)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config = load("log.dirs=/plain,/data/$USER");
    ck_assert_str_eq(config->log_dirs.items[1], "/data/$USER");
    g_autofree char *log = captured_log();
    ASSERT_CONTAINS(log, "no meaning in log.dirs, so the directory is /data/$USER");
    ck_assert_ptr_null(strstr(log, "/plain"));
}

TEST(config, the_strongest_layer_and_the_finest_unit_win)
{
    ck_assert_int_eq(resolve("", "", "", "").retention_ms, 604800000);
    ck_assert_int_eq(resolve("log.retention.hours=1\nlog.retention.minutes=2", "", "", "").retention_ms, 120000);
    ck_assert_int_eq(resolve("log.retention.hours=-5", "", "", "").retention_ms, -1);
    ck_assert_int_eq(resolve("log.retention.ms=1", "log.retention.ms=2", "", "").retention_ms, 2);
    ck_assert_int_eq(resolve("log.retention.ms=1", "log.retention.ms=2", "log.retention.ms=3", "").retention_ms, 3);
    ck_assert_int_eq(resolve("", "", "log.retention.ms=3", "retention.ms=0").retention_ms, 0);
    ck_assert_int_eq(resolve("", "log.retention.hours=1", "", "").retention_ms, 604800000);
    ck_assert_int_eq(resolve("log.flush.scheduler.interval.ms=7", "", "", "").flush_ms, 7);
    ck_assert_int_eq(resolve("", "", "", "").segment_jitter_ms, 0);
}

TEST(config, record_rules_follow_the_topic_and_the_cluster)
{
    RecordRules rules = resolve("log.message.timestamp.difference.max.ms=9", "", "",
                                "compression.type=lz4\ncleanup.policy=compact\nmessage.timestamp.after.max.ms=4")
                            .record_rules;
    ck_assert(!rules.keeps_producer_codec && rules.codec == CODEC_LZ4 && rules.requires_keys && rules.allows_zstd);
    ck_assert(rules.timestamp_before_max_ms == 9 && rules.timestamp_after_max_ms == 4);

    ck_assert_int_eq(resolve("", "", "", "message.format.version=0.9.0").record_rules.magic, 2);
    ck_assert_int_eq(
        resolve("inter.broker.protocol.version=2.8", "", "", "message.format.version=0.9.0").record_rules.magic, 0);
    ck_assert_int_eq(
        resolve("inter.broker.protocol.version=0.10.2", "", "", "message.format.version=2.8").record_rules.magic, 1);
}

TEST(config, a_broken_znode_loses_no_records)
{
    ck_assert_int_eq(resolve("", "", "", "retention.ms=1y").retention_ms, -1);
    g_autofree char *log = captured_log();
    ASSERT_CONTAINS(log, "Topic orders: retention.ms=1y is invalid");

    ck_assert_int_eq(resolve("", "log.retention.ms=1y", "", "").retention_ms, -1);
    ck_assert_int_eq(resolve("", "log.retention.ms=0", "", "").retention_ms, -1);
    ck_assert_int_eq(resolve("log.retention.bytes=1", "", "", "retention.bytes=1TB").retention_bytes, -1);
    ck_assert(!resolve("", "", "", "cleanup.policy=compacted").deletes);
    ck_assert(!resolve("unclean.leader.election.enable=true", "", "", "unclean.leader.election.enable=no")
                   .unclean_leader_election_enable);
    ck_assert_int_eq(resolve("log.segment.bytes=100", "", "", "segment.bytes=1").segment_bytes, 100);
}

TEST(config, bad_overrides_are_refused_in_kafkas_words)
{
    static const char *const cases[][2] = {
        {"colour=red", "Unknown topic config name: colour"},
        {"retention.ms=-02", "Invalid value -2 for configuration retention.ms: Value must be at least -1"},
        {"cleanup.policy=delete,x",
         "Invalid value x for configuration cleanup.policy: String must be one of: compact, delete"},
        {"min.cleanable.dirty.ratio=2",
         "Invalid value 2.0 for configuration min.cleanable.dirty.ratio: Value must be no more than 1"},
        {"min.compaction.lag.ms=2\nmax.compaction.lag.ms=1",
         "conflict topic config setting min.compaction.lag.ms (2) > max.compaction.lag.ms (1)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Properties) overrides = parse(cases[i][0]);
        g_autoptr(GError) error = NULL;
        ck_assert(!topic_config_validate(NULL, overrides, &error));
        ck_assert_str_eq(error->message, cases[i][1]);
    }
    g_autoptr(Properties) good = parse("retention.ms=-1\nleader.replication.throttled.replicas=0:1, 1:2");
    ck_assert(topic_config_validate(NULL, good, NULL));
}

/* `expected` is the value and the source, then each synonym. */
static void assert_described(ConfigEntryArray entries, const char *name, const char *expected)
{
    g_autoptr(GString) found = g_string_new("");
    FOR_EACH (entry, entries) {
        if (strcmp(entry->name, name) != 0)
            continue;
        g_string_append_printf(found, "%s@%d", entry->value ?: "null", entry->source);
        FOR_EACH (synonym, entry->synonyms)
            g_string_append_printf(found, " %s=%s@%d", synonym->name, synonym->value ?: "null", synonym->source);
    }
    ck_assert_str_eq(found->str, expected);
}

TEST(config, descriptions_give_each_value_its_true_source)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config =
        load("log.segment.bytes=0100\nssl.key.password=hunter2\nmine=hunter2\nbroker.id=3");
    g_autoptr(DynamicConfig) dynamic = dynamic_config_new(config);
    set_layer(dynamic, DYNAMIC_ALL_BROKERS, "log.segment.bytes=200");
    g_autoptr(Properties) overrides = parse("cleanup.policy=compact , delete\nmin.cleanable.dirty.ratio=.00010");
    g_auto(Arena) arena = {};

    ConfigEntryArray topic = config_describe_topic(&arena, dynamic, overrides);
    ConfigEntryArray broker = config_describe_broker(&arena, dynamic);
    ConfigEntryArray defaults = config_describe_broker_defaults(&arena, dynamic);
    set_layer(dynamic, DYNAMIC_ALL_BROKERS, "");

    assert_described(topic, "segment.bytes",
                     "200@3 log.segment.bytes=200@3 log.segment.bytes=0100@4 log.segment.bytes=1073741824@5");
    assert_described(topic, "cleanup.policy",
                     "compact,delete@1 cleanup.policy=compact,delete@1 log.cleanup.policy=delete@5");
    assert_described(topic, "min.cleanable.dirty.ratio",
                     "1.0E-4@1 min.cleanable.dirty.ratio=1.0E-4@1 log.cleaner.min.cleanable.ratio=0.5@5");
    assert_described(topic, "retention.ms", "604800000@5");
    assert_described(broker, "ssl.key.password", "null@4 ssl.key.password=null@4");
    assert_described(broker, "mine", "null@4 mine=null@4");
    assert_described(broker, "node.id", "3@4 node.id=3@4 node.id=-1@5");
    assert_described(broker, "port", "");
    assert_described(defaults, "log.segment.bytes", "200@3 log.segment.bytes=200@3");
}

TEST(config, the_current_settings_take_each_valid_dynamic_value_from_the_strongest_layer)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config = load("max.connections=10\nnum.replica.fetchers=2\nnum.partitions=3");
    g_autoptr(DynamicConfig) dynamic = dynamic_config_new(config);
    set_layer(dynamic, DYNAMIC_ALL_BROKERS,
              "max.connections=20\nnum.replica.fetchers=4\nnum.partitions=6\nlisteners=PLAINTEXT://:1");
    set_layer(dynamic, DYNAMIC_THIS_BROKER, "max.connections=30\nnum.replica.fetchers=many");
    g_auto(Arena) arena = {};
    const BrokerConfig *current = dynamic_config_current(dynamic, &arena);
    set_layer(dynamic, DYNAMIC_THIS_BROKER, "");

    ck_assert_int_eq(current->max_connections, 30);
    ck_assert_int_eq(current->num_replica_fetchers, 4);
    ck_assert_int_eq(current->num_partitions, 3);
    ck_assert_int_eq(current->listeners.items[0].port, 9092);
    ck_assert_int_eq(current->leader_replication_throttled_rate, INT64_MAX);
    ck_assert_int_eq(dynamic_config_current(dynamic, &arena)->max_connections, 20);
}

TEST(config, listeners_that_do_not_fit_together_leave_the_last_that_did)
{
    start_capturing_log();
    g_autoptr(BrokerConfig) config = load("");
    g_autoptr(DynamicConfig) dynamic = dynamic_config_new(config);
    set_layer(dynamic, DYNAMIC_THIS_BROKER, "listeners=PLAINTEXT://:1");
    set_layer(dynamic, DYNAMIC_THIS_BROKER, "listeners=PLAINTEXT://:2\nadvertised.listeners=OTHER://a:2");
    set_layer(dynamic, DYNAMIC_ALL_BROKERS, "max.connections=20");

    g_auto(Arena) arena = {};
    ck_assert_int_eq(dynamic_config_current(dynamic, &arena)->advertised_listeners.items[0].port, 1);
    g_autofree char *log = captured_log();
    ASSERT_CONTAINS(log, "are not applied: advertised.listeners=OTHER://a:2: ");
}

static void append_cell(GString *table, const char *text)
{
    if (text && *text)
        g_string_append_printf(table, "| `%s` ", text);
    else
        g_string_append(table, "| ");
}

TEST(config, the_manual_lists_exactly_the_settings_that_work)
{
    g_autoptr(GString) table = g_string_new("| Setting | On a topic | Default | Meaning |\n|---|---|---|---|\n");
    FOR_EACH (setting, all_settings) {
        if (setting->effect != WORKS)
            continue;
        append_cell(table, setting->name);
        append_cell(table, setting->topic_name);
        if (g_strcmp0(setting->default_text, "9223372036854775807") == 0 ||
            g_strcmp0(setting->default_text, "1.7976931348623157E308") == 0)
            g_string_append(table, "| no limit ");
        else if (g_strcmp0(setting->name, "listener.security.protocol.map") == 0)
            g_string_append(table, "| each protocol under its own name ");
        else
            append_cell(table, setting->default_text);
        g_string_append_printf(table, "| %s |\n", setting->doc);
    }

    g_autofree char *manual = NULL;
    ck_assert(g_file_get_contents(SOURCE_ROOT "/docs/configuration.md", &manual, NULL, NULL));
    g_autofree char *fresh = g_build_filename(unit_directory(), "settings.md", NULL);
    ck_assert(g_file_set_contents(fresh, table->str, -1, NULL));
    ck_assert_msg(g_str_has_suffix(manual, table->str), "End docs/configuration.md with the table in %s", fresh);
}
