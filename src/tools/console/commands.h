/* commands.h - kafka-console-producer and kafka-console-consumer. */
#pragma once

#include "tools/command.h"

extern const Command console_producer_command, console_consumer_command;
