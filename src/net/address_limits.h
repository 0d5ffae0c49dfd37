/* address_limits.h - how many connections one address may have, and how fast it may open them.
 *
 * Addresses are written as Caller.address is.
 * Threads  Any. Its lock is a LOCK_LEAF.
 */
#pragma once

#include "base/meter.h"

enum { NO_CONNECTION_LIMIT = INT32_MAX, RATE_NOT_SET = -1 };

typedef struct AddressLimits AddressLimits;

AddressLimits *address_limits_new(RateWindows windows);
void address_limits_free(AddressLimits *limits);

/* Takes over `overrides`, which maps addresses to counts by GINT_TO_POINTER(). Connections beyond a limit stay. */
void address_limits_set_counts(AddressLimits *limits, int32_t max_count, GHashTable *overrides);
/* A NULL address sets the rate of each address that has none of its own. */
void address_limits_set_rate(AddressLimits *limits, const char *address, int32_t per_second);

/* Returns 0 and counts a connection against the rate, or else for how many milliseconds it is too early. */
int32_t address_limits_pace(AddressLimits *limits, const char *address);

/* Counts a connection until address_limits_leave(). False, and logs it, if the address has too many. */
bool address_limits_enter(AddressLimits *limits, const char *address);
void address_limits_leave(AddressLimits *limits, const char *address);
