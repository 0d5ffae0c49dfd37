#include "base/thread.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/logging.h"

#define STACK_BYTES (256 * KIB)

typedef struct {
    char name[16];
    ThreadMain *run;
    void *argument;
} Launch;

static void *name_and_run(void *argument)
{
    Launch launch = *(Launch *)argument;
    g_free(argument);
    prctl(PR_SET_NAME, launch.name);
    return launch.run(launch.argument);
}

int thread_try_start(pthread_t *thread, const char *name, ThreadMain *run, void *argument)
{
    Launch *launch = g_new(Launch, 1);
    *launch = (Launch){.run = run, .argument = argument};
    g_strlcpy(launch->name, name, sizeof launch->name);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(thread, &attributes, name_and_run, launch);
    pthread_attr_destroy(&attributes);
    if (failure)
        g_free(launch);
    return failure;
}

pthread_t thread_start(const char *name, ThreadMain *run, void *argument)
{
    pthread_t thread;
    int failure = thread_try_start(&thread, name, run, argument);
    if (failure) {
        LOG_ERROR("Cannot start the thread %s: %s. Raise the limit on processes (ulimit -u).", name,
                  g_strerror(failure));
        _exit(1);
    }
    return thread;
}
