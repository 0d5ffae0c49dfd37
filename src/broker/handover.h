/* handover.h - controlled shutdown, from the side of the broker that is stopping. */
#pragma once

#include "api/request.h"

/* Asks the controller to move this broker's leaderships elsewhere, while the broker goes on serving. Gives up, with a
 * warning, after controlled.shutdown.max.retries attempts, or at once when asking cannot help. */
void hand_over_partitions(const Services *services, const _Atomic int64_t *broker_epoch);

/* One such request, for a broker that stays, and withdraws from what it offers. Takes a few seconds at most. False,
 * with nothing changed, if there was nobody to ask. */
bool ask_for_relief(const Services *services, const _Atomic int64_t *broker_epoch);
