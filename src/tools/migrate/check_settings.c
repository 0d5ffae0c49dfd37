/* check_settings.c - the settings in the file and in ZooKeeper that Odradek refuses, ignores or cannot load. */
#include "config/authorizer_settings.h"
#include "config/server_file.h"
#include "config/setting_reach.h"
#include "config/stored_passwords.h"
#include "tools/migrate/report.h"
#include "zk/paths.h"
#include "zk/reads.h"

static bool names_java_class(const Setting *setting, const char *value)
{
    bool takes_class = setting->type == CONFIG_CLASS || setting->effect == NO_PLUG_INS ||
                       g_str_has_suffix(setting->name, ".class.name");
    return takes_class && *value && !authorizer_class_is_ours(value) && g_strcmp0(value, setting->default_text) != 0;
}

/* Only a class's name is shown, since any other value may be a secret. */
static void describe_line(Report *report, const Property *line, bool is_refused)
{
    const Setting *setting = setting_find(SCOPE_BROKER, line->name);
    const Setting *general = setting ?: setting_find_for_listener(line->name);
    if (general && names_java_class(general, line->value)) {
        report_add(report, PLUG_INS, "%s=%s", line->name, line->value);
    } else if (!general) {
        const char *meant = setting_suggest(SCOPE_BROKER, line->name);
        report_add(report, NO_EFFECT, "%s: it is not a broker setting%s%s%s", line->name,
                   meant ? ". Did you mean " : "", meant ?: "", meant ? "?" : "");
    } else if (!is_refused && (setting ? setting->effect != WORKS : setting_why_not_dynamic(line->name) != NULL)) {
        report_add(report, NO_EFFECT, "%s: %s", line->name, setting_why_not_dynamic(line->name));
    }
}

BrokerConfig *check_file_settings(Report *report, const char *path, Properties *written)
{
    g_autoptr(BrokerConfig) as_written = g_new(BrokerConfig, 1);
    *as_written = (BrokerConfig){.path = g_strdup(path), .written = properties_copy(written)};
    GError *error = NULL;
    /* A file for KRaft is refused as a whole, below. */
    bool is_for_kraft = *(properties_get(written, "process.roles") ?: "");
    FOR_EACH_PROPERTY (line, is_for_kraft ? NULL : as_written->written) {
        const Setting *setting = setting_find(SCOPE_BROKER, line->name);
        bool is_refused = setting && !server_file_check_setting(as_written, setting, line->value, &error);
        describe_line(report, line, is_refused);
        if (is_refused) {
            report_take_error(report, &error);
            properties_remove(written, line->name);
        }
    }
    BrokerConfig *config = broker_config_new(path, written, &error);
    if (!config)
        report_take_error(report, &error);
    return config;
}

/* Empty if the file cannot be read again. */
static Properties *read_as_java_does(const char *path)
{
    g_autofree char *bytes = NULL, *text = NULL;
    if (g_file_get_contents(path, &bytes, NULL, NULL))
        text = g_convert(bytes, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    return properties_parse(str_of(text ?: ""), NULL) ?: properties_new();
}

void check_encoding(Report *report, const BrokerConfig *config)
{
    g_autoptr(Properties) theirs = read_as_java_does(config->path);
    FOR_EACH_PROPERTY (line, config->written) {
        const Setting *setting = setting_named_by(line->name);
        const char *value = properties_get(theirs, line->name);
        if (setting && setting->effect == WORKS && line->line > 0 && value && !g_str_equal(value, line->value))
            report_add(report, OBSTACLES,
                       "%s would change, because Kafka reads the file as ISO-8859-1, and Odradek as UTF-8. To keep "
                       "Kafka's value, write each byte above 127 as an escape: \\u00c3\\u00a9 for c3 a9.",
                       line->name);
    }
}

static void check_topic_settings(Report *report, const ClusterState *state)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(text_key_hash, g_str_equal);
    FOR_EACH (topic, state->topics) {
        FOR_EACH_PROPERTY (override, topic->config) {
            if (!g_hash_table_add(seen, (char *) override->name))
                continue;
            const Setting *setting = setting_find(SCOPE_TOPIC, override->name);
            if (!setting || setting->effect != WORKS)
                report_add(report, NO_EFFECT, "%s, on topics such as %.*s: %s", override->name, STR_ARGS(topic->name),
                           setting ? setting_why_unused(setting) : "it is not a topic setting");
        }
    }
}

static void note_unreadable_password(void *report, const char *name, const char *cause)
{
    report_add(report, WARNINGS, "%s, set in ZooKeeper, will not be applied: %s", name, cause);
}

static bool check_broker_settings(Report *report, Zk zk, const BrokerConfig *file, GError **error)
{
    Str names[] = {STR(ZK_DEFAULT_ENTITY), arena_printf(&report->arena, "%d", report->broker_id)};
    ZkEntityConfigs layers;
    if (!zk_check(
            zk_read_configs(zk, &report->arena, ZK_ENTITY_BROKERS, (StrArray){names, G_N_ELEMENTS(names)}, &layers),
            "read", ZK_CONFIG "/" ZK_ENTITY_BROKERS, error))
        return false;
    FOR_EACH (layer, layers) {
        const char *path = zk_config_path(&report->arena, ZK_ENTITY_BROKERS, layer->name);
        if (!layer->config)
            report_add(report, UNREADABLE, "The znode %s cannot be read: it is malformed or closed.", path);
        FOR_EACH_PROPERTY (line, layer->config)
            if (setting_why_not_dynamic(line->name))
                report_add(report, NO_EFFECT, "%s, in %s: %s", line->name, path, setting_why_not_dynamic(line->name));
        properties_free(stored_passwords_decode(file->written, layer->config, note_unreadable_password, report));
    }
    return true;
}

bool check_stored_settings(Report *report, Zk zk, const BrokerConfig *file, const ClusterState *state, GError **error)
{
    check_topic_settings(report, state);
    return check_broker_settings(report, zk, file, error);
}
