#include "tools/process_limits.h"

#include <glob.h>

enum {
    BASE_THREADS = 64, /* for timers, fetchers and channels, in a cluster of a few brokers */
    BASE_DESCRIPTORS = 100,
    BASE_MAPPINGS = 1000,
    DESCRIPTORS_PER_CONNECTION = 2, /* while a request waits */
    MAPPINGS_PER_THREAD = 2,        /* a stack and its guard */
    FILES_PER_PARTITION = 3,
    STATE_ESTABLISHED = 1,
};

/* No lines if it cannot be read. For g_strfreev(). */
static char **lines_of(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL), *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
}

/* NOT_MEASURED for "max", "unlimited" and a missing file. */
static int64_t number_of(const char *text)
{
    return text && g_ascii_isdigit(*text) ? g_ascii_strtoll(text, NULL, 10) : NOT_MEASURED;
}

static int64_t number_in(const char *directory, const char *name)
{
    g_auto(GStrv) lines = lines_of(directory, name);
    return number_of(lines[0]);
}

static int64_t count_connections(const char *process, const char *table, EndpointArray listeners)
{
    /* "0: 0100007F:2384 0100007F:D431 01 ...": the local address and port, the peer's, and the state. */
    g_autoptr(GRegex) pattern = g_regex_new("^ *\\d+: (\\w+:(\\w+) \\w+:\\w+) (\\w+) ", 0, 0, NULL);
    g_auto(GStrv) lines = lines_of(process, table);
    /* The kernel repeats lines if the table changes while it is read. */
    g_autoptr(GHashTable) connections = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_regex_split(pattern, *line, 0);
        if (g_strv_length(fields) < 4 || g_ascii_strtoll(fields[3], NULL, 16) != STATE_ESTABLISHED)
            continue;
        FOR_EACH (listener, listeners)
            if (listener->port == g_ascii_strtoll(fields[2], NULL, 16))
                g_hash_table_add(connections, g_strdup(fields[1]));
    }
    return g_hash_table_size(connections);
}

typedef enum { SOFT, HARD } LimitColumn;

static int64_t resource_limit(const char *process, const char *title, LimitColumn column)
{
    g_auto(GStrv) lines = lines_of(process, "limits");
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, title))
            continue;
        g_auto(GStrv) values = g_regex_split_simple(" +", g_strchug(*line + strlen(title)), 0, 0);
        return g_strv_length(values) > column ? number_of(values[column]) : NOT_MEASURED;
    }
    return NOT_MEASURED;
}

static int64_t tighter(int64_t a, int64_t b)
{
    return a == NOT_MEASURED ? b : b == NOT_MEASURED ? a : MIN(a, b);
}

/* The tightest of the process's control group and those above it, in either version of the hierarchy. */
static int64_t control_group_limit(const char *process)
{
    int64_t limit = NOT_MEASURED;
    g_auto(GStrv) lines = lines_of(process, "cgroup");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3 || (*fields[1] && !g_str_equal(fields[1], "pids")))
            continue;
        g_autofree char *root = g_build_filename("/sys/fs/cgroup", fields[1], NULL);
        for (char *end = fields[2] + strlen(fields[2]); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *group = g_build_filename(root, fields[2], NULL);
            limit = tighter(limit, number_in(group, "pids.max"));
        }
    }
    return limit;
}

/* 0 if none is in sight. The kernel names the owner of the JVM's kind of lock, but not of Odradek's. */
static int process_holding(const SurveyedDirectory *locked)
{
    if (locked->lock_holder >= 0)
        return locked->lock_holder;
    g_autofree char *directory = realpath(locked->path, NULL);
    g_autofree char *lock = g_build_filename(directory ?: locked->path, ".lock", NULL);
    glob_t descriptors = {0};
    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &descriptors);
    int process = 0;
    for (size_t i = 0; i < descriptors.gl_pathc && !process; i++) {
        g_autofree char *file = g_file_read_link(descriptors.gl_pathv[i], NULL);
        if (g_strcmp0(file, lock) == 0)
            process = (int)number_of(descriptors.gl_pathv[i] + strlen("/proc/"));
    }
    globfree(&descriptors);
    return process;
}

static void add_limit(ProcessLimits *limits, Limit limit)
{
    if (limit.allowed != NOT_MEASURED)
        limits->items[limits->count++] = limit;
}

ProcessLimits process_limits_measure(const Survey *survey)
{
    const SurveyedDirectory *locked = survey_find_locked(survey);
    g_autofree char *holder = g_strdup_printf("/proc/%d", locked ? process_holding(locked) : 0);
    ProcessLimits limits = {.are_own = resource_limit(holder, "Max open files", HARD) == NOT_MEASURED,
                            .connections = NOT_MEASURED};
    const char *process = limits.are_own ? "/proc/self" : holder;
    EndpointArray listeners = survey->config->listeners;
    if (locked)
        limits.connections =
            count_connections(process, "net/tcp", listeners) + count_connections(process, "net/tcp6", listeners);

    int64_t files = 0;
    FOR_EACH (directory, survey->directories)
        files += (int64_t)directory->partitions.count * FILES_PER_PARTITION;
    /* The broker raises its soft limit to the hard one, and logs take no more than their share of that. */
    int64_t descriptors = resource_limit(process, "Max open files", HARD);
    files = MIN(files, descriptors * LOGS_PERCENT_OF_DESCRIPTORS / 100);
    add_limit(&limits, (Limit){"The limit on descriptors (ulimit -Hn, LimitNOFILE)", descriptors,
                               BASE_DESCRIPTORS + files, DESCRIPTORS_PER_CONNECTION});
    add_limit(&limits, (Limit){"The limit on threads (ulimit -u, LimitNPROC)",
                               resource_limit(process, "Max processes", SOFT), BASE_THREADS, 1});
    add_limit(&limits, (Limit){"The control group's limit on threads (TasksMax)", control_group_limit(process),
                               BASE_THREADS, 1});
    add_limit(&limits,
              (Limit){"The kernel's limit on threads (kernel.threads-max, kernel.pid_max)",
                      tighter(number_in("/proc/sys/kernel", "threads-max"), number_in("/proc/sys/kernel", "pid_max")),
                      BASE_THREADS, 1});
    add_limit(&limits, (Limit){"The kernel's limit on mappings (vm.max_map_count)",
                               number_in("/proc/sys/vm", "max_map_count"), BASE_MAPPINGS, MAPPINGS_PER_THREAD});
    return limits;
}
