/* manual.h - the man page odradek(1), from the tables that --help prints. */
#pragma once

#include "tools/command.h"

void manual_print(const Command *const *commands);
