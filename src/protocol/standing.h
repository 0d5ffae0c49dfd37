/* standing.h - what a replica knows of whether it still has all that it once confirmed. The numbers are sent and
 * stored. */
#pragma once

#include "protocol/messages.h"

/* From best to worst. */
typedef enum {
    STANDING_INTACT,
    STANDING_KILLED,  /* its process died, but the machine stayed up and kept what was not flushed */
    STANDING_UNSURE,  /* the machine went down with what was not flushed, or the log may never have been made */
    STANDING_SHORT,   /* it ends below the high watermark that it had checkpointed */
    STANDING_MISSING, /* its log was not there at all */
} Standing;

static inline bool standing_shows_loss(Standing standing)
{
    return standing >= STANDING_SHORT;
}

/* An answer without the tagged field leaves it zeroed. */
static inline bool testimony_is_given(const Testimony *testimony)
{
    return testimony->min_insync_replicas > 0;
}
