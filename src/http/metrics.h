/* metrics.h - the series of a running broker.
 *
 * A kafka_* name is what jmx_exporter's rules for Kafka make of the MBean, with names and labels in lower case, and
 * kafka_consumergroup_* are kafka_exporter's. The odradek_* ones have no counterpart.
 *
 * Threads  Any, with no lock held.
 */
#pragma once

#include "http/observed.h"
#include "metrics/exposition.h"

void metrics_expose(Exposition *out, const Observed *observed);
