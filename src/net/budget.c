#include "net/budget.h"

#include "base/clock.h"
#include "base/lock.h"

struct Budget {
    Mutex lock;
    Condition eased;
    size_t limit, claimed;
    const Claim *overdrawn;
    bool is_closed;
};

Budget *budget_new(size_t limit)
{
    Budget *budget = g_new(Budget, 1);
    *budget = (Budget){.lock = MUTEX_INIT(LOCK_LEAF), .eased = CONDITION_INIT, .limit = limit};
    return budget;
}

void budget_free(Budget *budget)
{
    g_free(budget);
}

bool budget_raise(Budget *budget, Claim *claim, size_t bytes)
{
    LOCK_SCOPE(&budget->lock);
    while (budget->claimed - claim->bytes + bytes > budget->limit && budget->overdrawn != claim) {
        if (budget->is_closed)
            return false;
        if (budget->overdrawn)
            condition_wait(&budget->eased, &budget->lock, NO_DEADLINE);
        else
            budget->overdrawn = claim;
    }
    budget->claimed += bytes - claim->bytes;
    claim->bytes = bytes;
    return true;
}

void budget_settle(Budget *budget, Claim *claim)
{
    LOCK_SCOPE(&budget->lock);
    budget->claimed -= claim->bytes;
    claim->bytes = 0;
    if (budget->overdrawn == claim)
        budget->overdrawn = NULL;
    condition_broadcast(&budget->eased);
}

void budget_close(Budget *budget)
{
    LOCK_SCOPE(&budget->lock);
    budget->is_closed = true;
    condition_broadcast(&budget->eased);
}
