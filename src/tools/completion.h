/* completion.h - Bash completion, made from the commands' tables. */
#pragma once

#include "tools/command.h"

/* Prints a script that completes `odradek`, and each command under Kafka's names for it. */
void completion_print(const Command *const *commands);
