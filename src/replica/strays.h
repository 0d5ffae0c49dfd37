/* strays.h - logs that no assignment gives to this broker: their partitions were moved or deleted while it was away.
 *
 * Only an order brings a log into service, so a stray lies idle until its name is used again. None is ever deleted.
 *
 * Threads  Both calls may wait for ZooKeeper.
 */
#pragma once

#include "replica/replicas.h"

/* Logs each stray, with no lock held. A broker that `was_cut_off` may still be serving some, and stops. */
void strays_report(Replicas *replicas, bool was_cut_off);

/* With LOCK_CONTROL held: sets aside each log that an order names, but that provably belongs to an earlier topic. */
void strays_make_way(Replicas *replicas, RoleOrders orders);
