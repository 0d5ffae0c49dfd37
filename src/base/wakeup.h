/* wakeup.h - lets one thread end another's poll(). It is an eventfd, borrowed from a pool for as long as needed.
 *
 * A signal is remembered until the sleeper takes it, and a sleeper may be woken for no reason: check, then sleep.
 *
 * Ownership  Reference counted, so that it can be signalled after the lock that guarded it has been released.
 * Threads    One sleeps; any may signal.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Wakeup Wakeup;

/* NULL, with errno, when the process is out of descriptors. */
Wakeup *wakeup_new(void);
/* Never NULL. When descriptors are scarce it does without: a signal is then as quick, but a socket is noticed late. */
Wakeup *wakeup_new_for_client(void);
Wakeup *wakeup_ref(Wakeup *wakeup);
void wakeup_unref(Wakeup *wakeup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wakeup, wakeup_unref)

void wakeup_signal(Wakeup *wakeup);

/* Sleeps until a signal, one of `events` on `socket` (-1 for none), or the monotonic deadline.
 * Returns the socket's revents, so 0 for a signal or the deadline. */
short wakeup_sleep(Wakeup *wakeup, int socket, short events, int64_t deadline_ms);
