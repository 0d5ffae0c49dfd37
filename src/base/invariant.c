#include "base/invariant.h"

#include <stdio.h>
#include <stdlib.h>

void invariant_broken(const char *condition, const char *file, int line)
{
    fprintf(stderr, "FATAL %s:%d: broken invariant: %s. This is a bug in Odradek.\n", file, line, condition);
    abort();
}
