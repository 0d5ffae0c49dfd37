/* stall.h - what a broker does while one of its disks has stopped answering.
 *
 * The threads that are stuck hold locks, and fetchers and orders soon queue behind those, whichever directory they
 * are for. So the broker asks to be relieved of all that others can take, as it does before a stop. It keeps the rest,
 * and registers anew once the disk answers.
 */
#pragma once

#include <stdbool.h>

/* A DiskStallChanged that takes the Broker. */
void stall_react(void *context, bool has_stall);
