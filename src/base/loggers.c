#include "base/loggers.h"

#include <string.h>

enum { MAX_SOURCES = 4, INHERITED = 0 };

typedef struct {
    const char *name;
    const char *sources[MAX_SOURCES]; /* how "folder/file.c" starts; the longest match wins */
    atomic_int level;                 /* a LogLevel, or INHERITED */
} LoggerRow;

static LoggerRow rows[] = {
    {"root", .level = LEVEL_INFO},
    {"kafka"},
    {"kafka.authorizer.logger", {"api/access"}},
    {"kafka.cluster.Partition", {"replica/partition", "replica/isr"}},
    {"kafka.controller"},
    {"kafka.controller.KafkaController", {"controller/"}},
    {"kafka.coordinator.group"},
    {"kafka.coordinator.group.GroupCoordinator", {"group/"}},
    {"kafka.coordinator.transaction"},
    {"kafka.coordinator.transaction.TransactionCoordinator", {"txn/"}},
    {"kafka.log"},
    {"kafka.log.LogCleaner", {"storage/cleaner", "storage/compaction", "storage/log_clean"}},
    {"kafka.log.LogManager", {"storage/"}},
    {"kafka.network"},
    {"kafka.network.SocketServer", {"net/", "tls/"}},
    {"kafka.request.logger", {"api/request_log"}, LEVEL_WARN},
    {"kafka.security.authorizer.AclAuthorizer", {"acl/", "api/acl_request"}},
    {"kafka.server"},
    {"kafka.server.DynamicBrokerConfig", {"config/", "broker/config_follower", "broker/reconfigure"}},
    {"kafka.server.KafkaApis", {"api/", "cluster/"}},
    {"kafka.server.KafkaServer", {"broker/", "http/"}},
    {"kafka.server.ReplicaFetcherThread", {"replica/fetch"}},
    {"kafka.server.ReplicaManager", {"replica/"}},
    {"org.apache.zookeeper", {"zk/"}},
    {STATE_CHANGE_LOGGER, {"replica/orders"}, LEVEL_INFO},
};

static const char *const level_names[] = {
    [LEVEL_TRACE] = "TRACE", [LEVEL_DEBUG] = "DEBUG", [LEVEL_INFO] = "INFO", [LEVEL_WARN] = "WARN",
    [LEVEL_ERROR] = "ERROR", [LEVEL_FATAL] = "FATAL", [LEVEL_OFF] = "OFF",
};

/* No logger has ever been lower, so most lines that are not wanted cost one comparison. */
static _Atomic LogLevel lowest_level = LEVEL_INFO;

Logger logger_count(void)
{
    return G_N_ELEMENTS(rows);
}

Logger logger_find(const char *name)
{
    for (Logger logger = ROOT_LOGGER; logger < logger_count(); logger++)
        if (g_str_equal(rows[logger].name, name))
            return logger;
    return NO_LOGGER;
}

const char *logger_name(Logger logger)
{
    return rows[logger].name;
}

/* The rows are sorted, so the nearest ancestor is the first one found going up. */
LogLevel logger_level(Logger logger)
{
    const char *name = rows[logger].name;
    for (Logger above = logger; above > ROOT_LOGGER; above--) {
        size_t length = strlen(rows[above].name);
        int level = rows[above].level;
        if (level != INHERITED && strncmp(name, rows[above].name, length) == 0 && strchr(".", name[length]))
            return (LogLevel)level;
    }
    return (LogLevel)rows[ROOT_LOGGER].level;
}

void logger_set_level(Logger logger, LogLevel level)
{
    rows[logger].level = (int)level;
    for (LogLevel lowest = lowest_level; level < lowest;)
        atomic_compare_exchange_weak(&lowest_level, &lowest, level);
}

void logger_inherit_level(Logger logger)
{
    rows[logger].level = INHERITED;
}

/* What comes before the folder depends on where the build ran. */
static const char *folder_and_file(const char *source)
{
    const char *last_slash = strrchr(source, '/');
    const char *before_folder = last_slash ? memrchr(source, '/', (size_t)(last_slash - source)) : NULL;
    return before_folder ? before_folder + 1 : source;
}

Logger logger_of(const char *source)
{
    const char *path = folder_and_file(source);
    Logger best = ROOT_LOGGER;
    size_t best_length = 0;
    for (Logger logger = ROOT_LOGGER; logger < logger_count(); logger++) {
        for (size_t i = 0; i < MAX_SOURCES && rows[logger].sources[i]; i++) {
            size_t length = strlen(rows[logger].sources[i]);
            if (length > best_length && strncmp(path, rows[logger].sources[i], length) == 0) {
                best = logger;
                best_length = length;
            }
        }
    }
    return best;
}

bool logger_is_enabled(const char *source, LogLevel level)
{
    return level >= lowest_level && level >= logger_level(logger_of(source));
}

const char *log_level_name(LogLevel level)
{
    return level_names[level];
}

bool log_level_parse(const char *name, LogLevel *level)
{
    for (*level = LEVEL_TRACE; *level < LEVEL_OFF; ++*level)
        if (g_str_equal(name, level_names[*level]))
            return true;
    return false;
}
