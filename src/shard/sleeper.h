/* sleeper.h - how a thread waits, for code that does not know whose thread it is on. */
#pragma once

#include "base/wakeup.h"

typedef struct {
    /* What others signal to end the wait. Borrowed. */
    Wakeup *(*wakeup)(void *context);
    /* May return early: check, then sleep. False when waiting is over, at the monotonic deadline or before. */
    bool (*sleep)(void *context, int64_t deadline_ms);
    void *context;
} Sleeper;
