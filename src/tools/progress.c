#include "tools/progress.h"

#include <glib.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FULL_BAR "##############################"
#define EMPTY_BAR "------------------------------"
#define WIPE_LINE "\r\033[K"

enum { BAR_WIDTH = sizeof FULL_BAR - 1, USUAL_COLUMNS = 80 };

void progress_show(int64_t done, int64_t total, const char *note)
{
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    double share = total > 0 ? CLAMP((double)done / (double)total, 0, 1) : 0;
    int filled = (int)(share * BAR_WIDTH);
    g_autofree char *line = g_strdup_printf("[%.*s%.*s] %3d%%  %s", filled, FULL_BAR, BAR_WIDTH - filled, EMPTY_BAR,
                                            (int)(share * 100), note);
    fflush(stdout);
    /* A line that wrapped could not be wiped. */
    fprintf(stderr, WIPE_LINE "%.*s", (window.ws_col ?: USUAL_COLUMNS) - 1, line);
}

void progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs(WIPE_LINE, stderr);
}
