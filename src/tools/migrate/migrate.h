/* migrate.h - the subcommands of `odradek migrate`. None of them changes anything. */
#pragma once

#include "tools/command.h"

extern const Command migrate_check_command;
extern const Command migrate_safe_to_stop_command;
extern const Command migrate_status_command;
