/* command.c - odradek rescue. */
#include "tools/command.h"
#include "zk/broker_settings.h"

#include "base/clock.h"
#include "base/logging.h"
#include "migration/survey.h"
#include "tools/connect.h"
#include "tools/rescue/plan.h"

/* What the broker would say of its settings is beside the point here. */
static BrokerConfig *load_quietly(const char *path, GError **error)
{
    logging_configure(fileno(stderr), LEVEL_ERROR);
    return broker_config_load(path, NULL, error);
}

static bool scan(const Options *options, GError **error)
{
    const char *const *words = options_words(options);
    if (!words[0] || words[1])
        return FAIL_WITH(error, "Name one file: this broker's server.properties.");
    g_auto(Arena) arena = {0};
    g_autoptr(BrokerConfig) config = load_quietly(words[0], error);
    Scan found;
    if (!config || !scan_directories(&arena, config, &found, error))
        return false;
    const char *path = options_get(options, "output") ?: arena_printf(&arena, "scan-%d.json", found.broker_id).data;
    if (!scan_save(&found, path, error))
        return false;
    printf("Broker %d has %zu replicas. Copy %s to where you will run \"odradek rescue restore\".\n", found.broker_id,
           found.replicas.count, path);
    return true;
}

static bool load_scans(Arena *arena, const char *const *paths, Scans *scans, GError **error)
{
    ARENA_ARRAY_INIT(arena, scans, g_strv_length((char **)paths));
    FOR_EACH (each, *scans)
        if (!scan_load(arena, *paths++, each, error))
            return false;
    return true;
}

static bool check_target(const Plan *plan, GError **error)
{
    g_autoptr(ZkSession) session = survey_session_new(plan->config);
    return zk_session_connect(session, error) &&
           plan_check_target(plan, zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), error);
}

static bool execute(const Plan *plan, GError **error)
{
    ZkSettings settings = zk_settings_of_broker(plan->config);
    settings.creates_chroot = true;
    g_autoptr(ZkSession) session = zk_session_new(&settings);
    if (!zk_session_connect(session, error) || !plan_write(plan, zk_of(session), error))
        return false;
    printf("\nRestored %zu topics in ZooKeeper at %s. Start every broker.\n", plan->topics.count,
           plan->config->zookeeper_connect);
    return true;
}

static bool restore(const Options *options, GError **error)
{
    const char *const *words = options_words(options);
    if (!words[0] || !words[1])
        return FAIL_WITH(error, "Name one broker's server.properties, and then the scan of each broker.");
    g_auto(Arena) arena = {0};
    g_autoptr(BrokerConfig) config = load_quietly(words[0], error);
    Plan plan = {&arena, config};
    if (!config || !load_scans(&arena, words + 1, &plan.scans, error) || !plan_make(&plan, wall_ms(), error) ||
        !check_target(&plan, error))
        return false;

    plan_print(&plan);
    const char *missing = plan_find_missing(&plan);
    if (missing)
        printf("\n%s", missing);
    if (!options_has(options, "execute")) {
        printf("\nNothing was written. To carry this out, add --execute.\n");
        return true;
    }
    if (missing && !options_has(options, "allow-missing"))
        return fail(error, ERROR_CONFIG, CAUSE("Nothing was written, because scans seem to be missing"),
                    REMEDY("Add them. If there are no more, add --allow-missing: a broker that returns later will not "
                           "serve its old replicas."));
    return execute(&plan, error);
}

static const Command scan_command = {
    .name = "scan",
    .summary = "Writes down what a stopped broker's log directories hold, and changes nothing in them.",
    .options = (const Option[]){{"output", "file", "Where to write. The default is scan-<broker id>.json."}, {0}},
    .run = scan,
    .examples = "scan /etc/kafka/server.properties",
    .words = "SERVER.PROPERTIES",
};

static const Command restore_command = {
    .name = "restore",
    .summary = "Shows the cluster that the scans describe, and with --execute writes it into an empty ZooKeeper.",
    .options = (const Option[]){{"execute", NULL, "Write the plan into the ZooKeeper that the settings name."},
                                {"allow-missing", NULL, "Go on even if some brokers' scans seem to be missing."},
                                {0}},
    .run = restore,
    .examples = "restore /etc/kafka/server.properties scan-*.json\n"
                "restore /etc/kafka/server.properties scan-*.json --execute",
    .words = "SERVER.PROPERTIES SCAN...",
};

const Command rescue_command = {
    .name = "rescue",
    .summary = "Rebuilds a cluster whose ZooKeeper has lost its data, from the brokers' log directories.",
    .examples = "scan /etc/kafka/server.properties\n"
                "restore /etc/kafka/server.properties scan-*.json --execute",
    .subcommands = (const Command *const[]){&scan_command, &restore_command, NULL},
};
