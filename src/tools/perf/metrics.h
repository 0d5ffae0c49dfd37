/* metrics.h - what --print-metrics shows: those of librdkafka's counters that the Java client has a name for.
 *
 * Threads  The main one. A process has one client with metrics.
 */
#pragma once

#include "tools/console/client.h"

/* Before the client is opened with these. */
void metrics_enable(Properties *settings, rd_kafka_conf_t *configuration);

/* Waits for the next count, and prints it as a table. */
void metrics_print(Client *client);
