/* turn.h - lets one thread at a time do work that syncs, where a lock may not be held. Take a turn with no lock held.
 */
#pragma once

#include "base/clock.h"
#include "base/lock.h"

typedef struct {
    Mutex lock;
    Condition ended;
    bool is_taken;
} Turn;

#define TURN_INIT ((Turn){.lock = MUTEX_INIT(LOCK_LEAF), .ended = CONDITION_INIT})

static inline Turn *turn_take(Turn *turn)
{
    LOCK_SCOPE(&turn->lock);
    while (turn->is_taken)
        condition_wait(&turn->ended, &turn->lock, NO_DEADLINE);
    turn->is_taken = true;
    return turn;
}

static inline void turn_end(Turn **turn)
{
    LOCK_SCOPE(&(*turn)->lock);
    (*turn)->is_taken = false;
    condition_signal(&(*turn)->ended);
}

/* Holds the turn until the end of the enclosing block. */
#define TURN_SCOPE(turn) \
    __attribute__((cleanup(turn_end), unused)) Turn *G_PASTE(held_turn_, __LINE__) = turn_take(turn)
