#include "base/thread.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/logging.h"

#define STACK_BYTES (256 * KIB)

/* Spares are made once there are this many expendable threads, and go when half of those have ended. */
enum { MANY_EXPENDABLE = 64, SPARE_COUNT = 32 };

typedef struct {
    char name[16];
    ThreadMain *run;
    void *argument;
    bool is_expendable;
} Launch;

/* Belongs to its thread. */
typedef struct {
    pthread_t thread;
    bool is_called;
    Launch *job; /* NULL if it is called only to end */
} Spare;

static Mutex lock = {PTHREAD_MUTEX_INITIALIZER, LOCK_POOL};
static Condition spare_called = {PTHREAD_COND_INITIALIZER};
static Spare *spares[SPARE_COUNT];
static int spare_count, expendable_count;

static pthread_t call_spare(Launch *job)
{
    Spare *spare = spares[--spare_count];
    spare->is_called = true;
    spare->job = job;
    condition_broadcast(&spare_called);
    return spare->thread;
}

static void count_expendable_out(void)
{
    LOCK_SCOPE(&lock);
    expendable_count--;
    while (expendable_count < MANY_EXPENDABLE / 2 && spare_count > 0)
        pthread_detach(call_spare(NULL));
}

static void *name_and_run(void *argument)
{
    Launch launch = *(Launch *)argument;
    g_free(argument);
    prctl(PR_SET_NAME, launch.name);
    void *result = launch.run(launch.argument);
    if (launch.is_expendable)
        count_expendable_out();
    return result;
}

static void *stand_by(void *argument)
{
    Spare *spare = argument;
    prctl(PR_SET_NAME, "spare");
    mutex_lock(&lock);
    while (!spare->is_called)
        condition_wait(&spare_called, &lock, NO_DEADLINE);
    mutex_unlock(&lock);
    Launch *job = spare->job;
    g_free(spare);
    return job ? name_and_run(job) : NULL;
}

static int create(pthread_t *thread, ThreadMain *run, void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return failure;
}

static Launch *launch_new(const char *name, ThreadMain *run, void *argument)
{
    Launch *launch = g_new(Launch, 1);
    *launch = (Launch){.run = run, .argument = argument};
    g_strlcpy(launch->name, name, sizeof launch->name);
    return launch;
}

int thread_try_start(pthread_t *thread, const char *name, ThreadMain *run, void *argument)
{
    Launch *launch = launch_new(name, run, argument);
    int failure = create(thread, name_and_run, launch);
    if (!failure)
        return 0;
    LOCK_SCOPE(&lock);
    if (spare_count == 0) {
        g_free(launch);
        return failure;
    }
    *thread = call_spare(launch);
    return 0;
}

/* Counts one in, even on failure. */
static int count_expendable_in(void)
{
    LOCK_SCOPE(&lock);
    expendable_count++;
    while (expendable_count >= MANY_EXPENDABLE && spare_count < SPARE_COUNT) {
        Spare *spare = g_new0(Spare, 1);
        int failure = create(&spare->thread, stand_by, spare);
        if (failure) {
            g_free(spare);
            return failure;
        }
        spares[spare_count++] = spare;
    }
    return 0;
}

int thread_start_expendable(const char *name, ThreadMain *run, void *argument)
{
    Launch *launch = launch_new(name, run, argument);
    launch->is_expendable = true;
    pthread_t thread;
    int failure = count_expendable_in() ?: create(&thread, name_and_run, launch);
    if (failure) {
        g_free(launch);
        count_expendable_out();
        return failure;
    }
    pthread_detach(thread);
    return 0;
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
