/* budget.h - bounds the memory that all connections together hold for large requests.
 *
 * Buffers grow as bytes arrive, so every connection could end up half way through a frame with the budget spent. To
 * rule that deadlock out, one claim at a time may overdraw: the true bound is the limit plus one request.
 *
 * Threads  Any. A claim belongs to one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Budget Budget;

typedef struct {
    size_t bytes;
} Claim;

Budget *budget_new(size_t limit);
void budget_free(Budget *budget);

/* Waits until the claim can be raised to `bytes`. False if the budget was closed. */
bool budget_raise(Budget *budget, Claim *claim, size_t bytes);
void budget_settle(Budget *budget, Claim *claim);

/* Ends every wait, now and later. */
void budget_close(Budget *budget);
