#include "base/wakeup.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/refcount.h"

enum { MAX_SPARES = 64 };

/* Only a signal that finds the owner asleep costs a system call. */
typedef enum { AWAKE, ASLEEP, SIGNALLED } State;

struct Wakeup {
    RefCount refs;
    _Atomic State state;
    int eventfd;
    bool needs_draining; /* put off until the next sleep, which takes a system call out of the latency of an answer */
};

static Mutex spares_lock = {PTHREAD_MUTEX_INITIALIZER, LOCK_POOL};
static Wakeup *spares[MAX_SPARES];
static size_t spare_count;

static Wakeup *take_spare(void)
{
    LOCK_SCOPE(&spares_lock);
    return spare_count ? spares[--spare_count] : NULL;
}

static bool keep_spare(Wakeup *wakeup)
{
    LOCK_SCOPE(&spares_lock);
    if (spare_count == MAX_SPARES)
        return false;
    spares[spare_count++] = wakeup;
    return true;
}

Wakeup *wakeup_new(void)
{
    Wakeup *wakeup = take_spare();
    if (!wakeup) {
        int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (descriptor < 0)
            return NULL;
        wakeup = g_new0(Wakeup, 1);
        wakeup->eventfd = descriptor;
    }
    refcount_init(&wakeup->refs);
    wakeup->state = AWAKE;
    return wakeup;
}

Wakeup *wakeup_ref(Wakeup *wakeup)
{
    refcount_take(&wakeup->refs);
    return wakeup;
}

void wakeup_unref(Wakeup *wakeup)
{
    if (refcount_drop(&wakeup->refs) && !keep_spare(wakeup)) {
        close(wakeup->eventfd);
        g_free(wakeup);
    }
}

void wakeup_signal(Wakeup *wakeup)
{
    if (atomic_exchange(&wakeup->state, SIGNALLED) == ASLEEP)
        eventfd_write(wakeup->eventfd, 1);
}

short wakeup_sleep(Wakeup *wakeup, int socket, short events, int64_t deadline_ms)
{
    eventfd_t count;
    if (wakeup->needs_draining)
        eventfd_read(wakeup->eventfd, &count);

    struct pollfd watched[] = {{.fd = wakeup->eventfd, .events = POLLIN}, {.fd = socket, .events = events}};
    if (atomic_exchange(&wakeup->state, ASLEEP) != SIGNALLED)
        poll(watched, G_N_ELEMENTS(watched), poll_timeout_until(deadline_ms));
    (void)atomic_exchange(&wakeup->state, AWAKE);
    wakeup->needs_draining = watched[0].revents != 0;
    return watched[1].revents;
}
