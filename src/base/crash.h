/* crash.h - what a broker says as it dies of a fatal signal: its version, the thread, the request and a backtrace.
 *
 * Threads  Any. The activity is the calling thread's.
 */
#pragma once

/* The signal goes on to its earlier handler, or to its default action. */
void crash_report_signals(void);

/* Static text, such as the name of a request, or NULL for none. */
void crash_note_activity(const char *activity);
