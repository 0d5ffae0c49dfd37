#include "net/budget.h"

#include <stdatomic.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/list.h"
#include "base/lock.h"

/* A smaller demand overtakes one that has waited for less than the difference is worth, so none waits for ever. */
enum { BYTES_WORTH_A_MS = 1024 };
#define PLACES_OF_A_RANK (INT64_MAX / (RANK_GIVES_WAY + 1))
#define SLIGHT_BYTES (32 * KIB)

typedef struct {
    ListLink link;
    int64_t place;
    Condition is_first; /* of its own, since thousands may wait */
} Waiter;

struct Budget {
    Mutex lock;
    size_t limit;
    atomic_size_t claimed; /* without the overdrawn claim */
    bool is_overdrawn;
    ListLink waiters; /* by place */
    atomic_bool has_waiters;
    bool is_closed;
};

Budget *budget_new(size_t limit)
{
    Budget *budget = g_new(Budget, 1);
    *budget = (Budget){.lock = MUTEX_INIT(LOCK_LEAF), .limit = limit};
    list_init(&budget->waiters);
    return budget;
}

void budget_free(Budget *budget)
{
    g_free(budget);
}

static Waiter *first_waiter(const Budget *budget)
{
    return list_is_empty(&budget->waiters) ? NULL : CONTAINER_OF(budget->waiters.next, Waiter, link);
}

static void wake_first(const Budget *budget)
{
    Waiter *first = first_waiter(budget);
    if (first)
        condition_signal(&first->is_first);
}

void budget_close(Budget *budget)
{
    LOCK_SCOPE(&budget->lock);
    budget->is_closed = true;
    wake_first(budget);
}

static void record(Claim *claim, size_t bytes)
{
    if (!claim->is_overdrawn)
        claim->budget->claimed += bytes - claim->bytes;
    claim->bytes = bytes;
}

static bool fits(const Claim *claim, size_t bytes, size_t limit)
{
    return claim->is_overdrawn || claim->budget->claimed - claim->bytes + bytes <= limit;
}

static bool grant(Claim *claim, Demand demand)
{
    Budget *budget = claim->budget;
    if (!fits(claim, demand.bytes, demand.rank == RANK_GIVES_WAY ? budget->limit / 2 : budget->limit)) {
        if (budget->is_overdrawn)
            return false;
        record(claim, 0);
        budget->is_overdrawn = claim->is_overdrawn = true;
    }
    record(claim, demand.bytes);
    return true;
}

static bool wait_in_line(Claim *claim, Demand demand)
{
    Budget *budget = claim->budget;
    int64_t start = monotonic_ms() + demand.rank * PLACES_OF_A_RANK;
    Waiter waiter = {.place = start + (int64_t)(demand.final_bytes / BYTES_WORTH_A_MS), .is_first = CONDITION_INIT};
    ListLink *behind = &budget->waiters;
    while (behind->previous != &budget->waiters && CONTAINER_OF(behind->previous, Waiter, link)->place > waiter.place)
        behind = behind->previous;
    list_append(behind, &waiter.link);
    budget->has_waiters = true;

    bool is_granted;
    while (!(is_granted = first_waiter(budget) == &waiter && grant(claim, demand)) && !budget->is_closed &&
           condition_wait(&waiter.is_first, &budget->lock, demand.deadline_ms))
        continue;
    list_unlink(&waiter.link);
    budget->has_waiters = !list_is_empty(&budget->waiters);
    wake_first(budget);
    return is_granted;
}

bool claim_raise(Claim *claim, Demand demand)
{
    Budget *budget = claim->budget;
    if (!budget)
        return true;
    LOCK_SCOPE(&budget->lock);
    bool needs_no_turn = !budget->has_waiters || claim->is_overdrawn;
    return (needs_no_turn && grant(claim, demand)) || wait_in_line(claim, demand);
}

bool claim_try_raise(Claim *claim, size_t bytes)
{
    if (!claim->budget)
        return true;
    LOCK_SCOPE(&claim->budget->lock);
    if (!fits(claim, bytes, claim->budget->limit))
        return false;
    record(claim, bytes);
    return true;
}

void claim_set(Claim *claim, size_t bytes)
{
    Budget *budget = claim->budget;
    if (!budget || bytes == claim->bytes)
        return;
    LOCK_SCOPE(&budget->lock);
    record(claim, bytes);
    if (bytes == 0 && claim->is_overdrawn)
        budget->is_overdrawn = claim->is_overdrawn = false;
    wake_first(budget);
}

void claim_settle(Claim *claim)
{
    claim_set(claim, 0);
}

bool claim_is_in_the_way(const Claim *claim)
{
    return claim->bytes > 0 && (claim->budget->has_waiters || claim->budget->claimed > claim->budget->limit);
}

bool claim_is_slight(const Claim *claim)
{
    return claim->bytes <= SLIGHT_BYTES && !claim->is_overdrawn;
}

bool claim_should_be_frugal(const Claim *claim)
{
    return claim->budget && claim->budget->claimed > claim->budget->limit / 2;
}
