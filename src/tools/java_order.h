/* java_order.h - the order in which Kafka's commands print what they keep in a HashMap. */
#pragma once

#include "base/properties.h"

/* A copy in the order of a map that holds these ASCII names among `total` entries. */
Properties *properties_in_java_order(const Properties *properties, size_t total);
