/* refusal.h - why a change to a topic was not made, for a client. Scripts match the messages, so they are Kafka's. */
#pragma once

#include "base/arena.h"
#include "protocol/errors.h"

/* Zeroed, nothing was refused. */
typedef struct {
    KafkaError code;
    Str message; /* in an arena and NUL-terminated, or null */
} Refusal;

#define ACCEPTED ((Refusal){KAFKA_NONE})
#define REFUSE(arena, code, ...) ((Refusal){code, arena_printf(arena, __VA_ARGS__)})

/* Returns the refusal from the calling function, if it is one. */
#define RETURN_IF_REFUSED(expression)    \
    do {                                 \
        Refusal refusal_ = (expression); \
        if (refusal_.code != KAFKA_NONE) \
            return refusal_;             \
    } while (0)
