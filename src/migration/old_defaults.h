/* old_defaults.h - what a file leaves unsaid, and meant something else to an older release of Kafka. */
#pragma once

#include "base/properties.h"
#include "zk/broker_notes.h"

/* The lines that make `written` mean to Odradek what it meant before: the protocol version, the message format and
 * each default that has changed since. Where the release is known only roughly, each takes the value that loses no
 * data and refuses no client. For properties_free(). */
Properties *old_defaults_for(const Lineage *lineage, const Properties *written);
