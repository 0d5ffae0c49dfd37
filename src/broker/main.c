/* main.c - odradekd SERVER.PROPERTIES [--override name=value]... */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/crash.h"
#include "base/logging.h"
#include "broker/broker.h"
#include "broker/logbook.h"
#include "secrets/command_line.h"
#include "secrets/jvm_options.h"
#include "secrets/kerberos.h"

/* glibc would give each of many connection threads an arena of its own, and none of them ever shrinks. */
enum { MAX_MALLOC_ARENAS = 4 };
enum { MAX_START_ATTEMPTS = 5 };

static const char usage[] = "USAGE: odradekd server.properties [--override property=value]*";

static void prepare_process(void)
{
    mallopt(M_ARENA_MAX, MAX_MALLOC_ARENAS);
    crash_report_signals();
    kerberos_follow_jvm_options();
    /* Both come back as errors from the call that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

typedef struct {
    const char *path;
    Properties *overrides;
    gboolean shows_version;
} Arguments;

static bool parse_arguments(int argc, char **argv, Arguments *arguments, GError **error)
{
    g_auto(GStrv) pairs = NULL;
    const GOptionEntry entries[] = {
        {"override", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &pairs, "Use this in place of the file's setting",
         "NAME=VALUE"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &arguments->shows_version, "Print the version and exit"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("SERVER.PROPERTIES");
    g_option_context_set_summary(context, "Runs a Kafka broker until SIGTERM or SIGINT. It logs to standard output.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;

    for (char **pair = pairs; pair && *pair; pair++)
        if (!properties_set_pair(arguments->overrides, *pair))
            return fail(error, ERROR_CONFIG, CAUSE("--override takes name=value, not \"%s\"", *pair), NO_REMEDY);
    if (argc > 2)
        return fail(error, ERROR_CONFIG, CAUSE("Found the extra argument \"%s\"", argv[2]), NO_REMEDY);
    arguments->path = argv[1];
    return argc == 2 || arguments->shows_version ||
           fail(error, ERROR_CONFIG, CAUSE("Name the file that holds the broker's settings"), NO_REMEDY);
}

/* What a start has read and watched is void once its session with ZooKeeper has expired. */
static bool start(Broker *broker, GError **error)
{
    const Broker fresh = *broker;
    for (int attempt = 1; !broker_start(broker, error); attempt++) {
        if (attempt == MAX_START_ATTEMPTS || !g_error_matches(*error, ODRADEK_ERROR, ERROR_SESSION_EXPIRED))
            return false;
        LOG_WARN("Starting afresh, because the session with ZooKeeper has expired");
        g_clear_error(error);
        broker_stop(broker, false);
        *broker = fresh;
    }
    return true;
}

static bool run(const char *path, const Properties *written, Lifecycle *lifecycle)
{
    LOG_INFO("Starting " PACKAGE_STRING " with %s, as process %d", path, getpid());
    if (jvm_options_ignored())
        LOG_INFO("%s", jvm_options_ignored());
    g_autoptr(GError) error = NULL;
    g_autoptr(BrokerConfig) config = broker_config_new(path, written, &error);
    Broker broker = {.config = config, .lifecycle = lifecycle};

    bool has_started = config && start(&broker, &error);
    bool has_failed = !has_started && !g_error_matches(error, ODRADEK_ERROR, ERROR_CANCELLED);
    if (has_failed)
        LOG_ERROR("Cannot start: %s", error->message);
    if (has_started)
        lifecycle_await_stop(lifecycle);
    broker_stop(&broker, has_started);
    return !has_failed && !lifecycle_has_failed(lifecycle);
}

int main(int argc, char **argv)
{
    hashes_randomize();
    command_line_conceal(argv);
    prepare_process();
    g_autoptr(GError) error = NULL;
    g_autoptr(Properties) overrides = properties_new();
    Arguments arguments = {.overrides = overrides};
    if (!parse_arguments(argc, argv, &arguments, &error)) {
        fprintf(stderr, "%s.\n%s\n", error->message, usage);
        return EXIT_FAILURE;
    }
    if (arguments.shows_version) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }

    logging_configure(STDOUT_FILENO, LEVEL_INFO);
    logging_set_layout(LAYOUT_KAFKA);
    g_autoptr(Properties) written = broker_config_read_file(arguments.path, overrides, &error);
    if (!written || !logbook_open(written, &error)) {
        LOG_ERROR("Cannot start: %s", error->message);
        return EXIT_FAILURE;
    }
    g_autoptr(Lifecycle) lifecycle = lifecycle_new();
    return run(arguments.path, written, lifecycle) ? EXIT_SUCCESS : EXIT_FAILURE;
}
