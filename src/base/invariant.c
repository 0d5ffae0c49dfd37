#include "base/invariant.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/logging.h"

void invariant_broken(const char *condition, const char *file, int line)
{
    char number[16];
    snprintf(number, sizeof number, ":%d", line);
    logging_write_last_words(
        (const char *[]){file, number, ": broken invariant: ", condition, ". This is a bug in Odradek.", NULL});
    abort();
}
