#include "base/wakeup.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/lock.h"
#include "base/refcount.h"

enum { MAX_SPARES = 64, NO_EVENTFD = -1, LOOK_AT_SOCKET_MS = 200 };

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

static Wakeup *take_or_make(bool is_for_client)
{
    Wakeup *wakeup = take_spare();
    if (!wakeup) {
        int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (descriptor < 0 && !is_for_client)
            return NULL;
        if (descriptor >= 0 && is_for_client && !descriptor_is_within(descriptor, DESCRIPTORS_FOR_CLIENTS)) {
            close(descriptor);
            descriptor = NO_EVENTFD;
        }
        wakeup = g_new0(Wakeup, 1);
        wakeup->eventfd = descriptor;
    }
    refcount_init(&wakeup->refs);
    wakeup->state = AWAKE;
    return wakeup;
}

Wakeup *wakeup_new(void)
{
    return take_or_make(false);
}

Wakeup *wakeup_new_for_client(void)
{
    return take_or_make(true);
}

Wakeup *wakeup_ref(Wakeup *wakeup)
{
    refcount_take(&wakeup->refs);
    return wakeup;
}

void wakeup_unref(Wakeup *wakeup)
{
    if (!refcount_drop(&wakeup->refs))
        return;
    if (wakeup->eventfd != NO_EVENTFD) {
        if (keep_spare(wakeup))
            return;
        close(wakeup->eventfd);
    }
    g_free(wakeup);
}

void wakeup_signal(Wakeup *wakeup)
{
    if (atomic_exchange(&wakeup->state, SIGNALLED) != ASLEEP)
        return;
    if (wakeup->eventfd == NO_EVENTFD)
        syscall(SYS_futex, &wakeup->state, FUTEX_WAKE_PRIVATE, 1);
    else
        eventfd_write(wakeup->eventfd, 1);
}

static short sleep_without_eventfd(Wakeup *wakeup, struct pollfd watched, int64_t deadline_ms)
{
    int timeout_ms = poll_timeout_until(MIN(deadline_ms, deadline_after(LOOK_AT_SOCKET_MS)));
    if (poll(&watched, 1, 0) <= 0 && atomic_exchange(&wakeup->state, ASLEEP) != SIGNALLED)
        syscall(SYS_futex, &wakeup->state, FUTEX_WAIT_PRIVATE, ASLEEP, &(struct timespec){0, timeout_ms * 1000000L});
    (void)atomic_exchange(&wakeup->state, AWAKE);
    return watched.revents;
}

short wakeup_sleep(Wakeup *wakeup, int socket, short events, int64_t deadline_ms)
{
    if (wakeup->eventfd == NO_EVENTFD)
        return sleep_without_eventfd(wakeup, (struct pollfd){socket, events}, deadline_ms);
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
