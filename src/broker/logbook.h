/* logbook.h - sends the broker's log lines where the odradek.logging.* settings and the start script say.
 *
 * Threads  Open it before any other thread starts. Any may reopen it.
 */
#pragma once

#include "base/properties.h"

/* It takes the unchecked file, so that what is wrong with the rest is logged in the right place and layout. */
G_GNUC_WARN_UNUSED_RESULT
bool logbook_open(const Properties *written, GError **error);

void logbook_reopen(void);
