/* progress.h - a progress bar on standard error. It shows only on a terminal, so scripts never see it. */
#pragma once

#include <stdint.h>

/* Draws "[#####-----]  50%  <note>" over the previous bar. */
void progress_show(int64_t done, int64_t total, const char *note);

/* Wipes the bar. Call it before printing anything else. */
void progress_clear(void);
