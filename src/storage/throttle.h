/* throttle.h - holds threads to a shared rate of bytes.
 *
 * Bytes are charged after the fact, and what is owed is paid off at the rate in force.
 *
 * Threads  Any. Its lock is a LOCK_LEAF, and the calls that sleep are made with no lock held.
 */
#pragma once

#include "base/lock.h"

typedef struct {
    Mutex lock;
    Condition stopped;
    bool is_stopped;
    double bytes_per_ms; /* 0 or less: no limit */
    double owed_bytes;   /* negative for a credit */
    int64_t paid_ms;
} Throttle;

/* 0 or less for no limit. */
Throttle throttle_new(double bytes_per_second);
/* INT64_MAX for no limit. 0 is as slow as it goes. */
void throttle_set_rate(Throttle *throttle, int64_t bytes_per_second);

void throttle_charge(Throttle *throttle, size_t bytes);
/* For bytes that cannot be held back. However many there are, those that can do not wait long after they end. */
void throttle_charge_exempt(Throttle *throttle, size_t bytes);
/* How long until nothing is owed, if `uncharged_bytes` were too. */
int64_t throttle_delay_ms(Throttle *throttle, size_t uncharged_bytes);

/* These sleep, and return false once the throttle is stopped. */
bool throttle_spend(Throttle *throttle, size_t bytes);
bool throttle_sleep(Throttle *throttle, int64_t duration_ms);
void throttle_stop(Throttle *throttle);
