/* command.h - a command of the odradek program. main.c has the table of them. */
#pragma once

#include "tools/options.h"

typedef struct {
    const char *name;
    const char *summary; /* one sentence */
    const Option *options;
    /* False makes the exit status 1. If it also sets `error`, that is printed on standard error. */
    bool (*run)(const Options *options, GError **error);
} Command;

extern const Command console_consumer_command, console_producer_command, consumer_groups_command, topics_command;
