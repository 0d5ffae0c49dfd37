/* absence.h - lets a controller that knows no broker epochs notice that this broker was away.
 *
 * Before 2.2, Kafka's controller compares only the ids under /brokers/ids. It misses a broker that is back before it
 * has looked, and then never gives it a role. Odradek starts quickly enough for that to be likely.
 */
#pragma once

#include "broker/broker.h"

/* Call it before registering. Returns once the controller no longer lists this broker, at the monotonic deadline, or
 * when a stop is requested. */
void await_being_missed(Broker *broker, int64_t deadline_ms);
