#include "base/crash.h"

#include <execinfo.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/logging.h"

enum { MAX_FRAMES = 64, THREAD_NAME_BYTES = 16 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[NSIG];
static _Thread_local const char *current_activity;

void crash_note_activity(const char *activity)
{
    current_activity = activity;
}

/* It allocates nothing and takes no lock, since the thread may have died inside malloc(). So the line has no time. */
static void report(int number)
{
    char thread[THREAD_NAME_BYTES] = "";
    prctl(PR_GET_NAME, thread);
    logging_write_last_words((const char *[]){PACKAGE_STRING, " has received SIG", sigabbrev_np(number), " in thread ",
                                              thread, ", while serving ", current_activity ?: "no request",
                                              ". Backtrace:", NULL});
    void *frames[MAX_FRAMES];
    backtrace_symbols_fd(frames, backtrace(frames, MAX_FRAMES), logging_output(SERVER_LOG)->descriptor);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    sigaction(number, &earlier_actions[number], NULL);
    report(number);
    /* A fault happens again on return, and the core dump then shows where. */
    if (info->si_code <= 0)
        raise(number);
}

void crash_report_signals(void)
{
    backtrace((void *[1]){NULL}, 1); /* loads the unwinder, which a handler must not do */
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &(struct sigaction){.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO},
                  &earlier_actions[fatal_signals[i]]);
}
