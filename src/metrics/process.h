/* process.h - the process_* families, which every Prometheus client has. */
#pragma once

#include "metrics/exposition.h"

void process_expose(Exposition *out, int64_t started_wall_ms);
