#include "metrics/process.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

static double count_entries(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    double count = 0;
    while (directory && g_dir_read_name(directory))
        count++;
    return count;
}

static double resident_bytes(void)
{
    g_autofree char *sizes = NULL; /* in pages: all, then the resident ones */
    if (!g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL))
        return 0;
    return g_ascii_strtod(strchrnul(sizes, ' '), NULL) * getpagesize();
}

void process_expose(Exposition *out, int64_t started_wall_ms)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    exposition_single(out, METRIC_COUNTER, "process_cpu_seconds_total", "Processor time, in the kernel too.",
                      (double)clock_read_ms(CLOCK_PROCESS_CPUTIME_ID) / 1000);
    exposition_single(out, METRIC_GAUGE, "process_resident_memory_bytes", "Resident memory.", resident_bytes());
    exposition_single(out, METRIC_GAUGE, "process_open_fds", "Open descriptors.", count_entries("/proc/self/fd"));
    exposition_single(out, METRIC_GAUGE, "process_max_fds", "The limit on descriptors.", (double)descriptors.rlim_cur);
    exposition_single(out, METRIC_GAUGE, "process_threads", "Threads.", count_entries("/proc/self/task"));
    exposition_single(out, METRIC_GAUGE, "process_start_time_seconds", "When the broker was started, in Unix time.",
                      (double)started_wall_ms / 1000);
}
