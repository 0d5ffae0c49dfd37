/* budget.h - bounds the memory that all connections together hold for one purpose.
 *
 * Buffers grow as bytes arrive, so every connection could end up half way through a frame with the budget spent. To
 * rule that deadlock out, one claim at a time may overdraw: the true bound is the limit plus one claim.
 *
 * Threads  Any. A claim belongs to one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Budget Budget;

typedef struct {
    Budget *budget; /* or NULL, and then everything is granted */
    size_t bytes;
    bool is_overdrawn;
} Claim;

/* A demand waits behind all of an earlier rank. */
typedef enum {
    RANK_SMALL,
    RANK_USUAL,
    RANK_STRANGER,  /* its connection has yet to send a whole request, and a flood's never do */
    RANK_GIVES_WAY, /* and leaves the others half of the budget */
} Rank;

typedef struct {
    size_t bytes;
    size_t final_bytes; /* what the claim may come to. Of two that start to wait together, the smaller goes first. */
    Rank rank;
    int64_t deadline_ms;
} Demand;

Budget *budget_new(size_t limit);
void budget_free(Budget *budget);
/* Ends every wait, now and later. */
void budget_close(Budget *budget);

/* Waits until the claim can be raised. False at the deadline, or if the budget was closed. */
bool claim_raise(Claim *claim, Demand demand);
/* Neither waits nor overdraws. */
bool claim_try_raise(Claim *claim, size_t bytes);
/* For memory that is in use already, whether or not there is room. */
void claim_set(Claim *claim, size_t bytes);
void claim_settle(Claim *claim);

/* These take no lock. Whether the claim holds memory while others wait or the limit is passed: */
bool claim_is_in_the_way(const Claim *claim);
/* Whether giving it up would help nobody much. */
bool claim_is_slight(const Claim *claim);
/* Whether more than half of its budget is spent. */
bool claim_should_be_frugal(const Claim *claim);
