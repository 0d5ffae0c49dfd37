/* history.h - runs a simulator's histories, one for each seed, and says how to replay the one that fails. */
#pragma once

#include "base/arena.h"
#include "tests/sim/agenda.h"
#include "tests/sim/random.h"

typedef struct {
    /* Plays one history. The random source is seeded, and the agenda is empty. */
    void (*play)(void);
    int quick_count; /* of histories, when none is asked for */
    /* Names for history_count(). A run of the quick set or more fails if one of them never happened. */
    const char *const *milestones;
    size_t milestone_count;
} Simulator;

/* The whole of main(). */
int history_main(int argc, char **argv, const Simulator *simulator);

/* Released when the history ends. */
extern Arena history_arena;
#define HISTORY_NEW(Type, ...) ((Type *)arena_copy(&history_arena, &(Type){__VA_ARGS__}, sizeof(Type)))

void history_count(size_t milestone);

extern bool history_is_traced;
void history_trace(const char *format, ...) G_GNUC_PRINTF(1, 2);
_Noreturn void history_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The arguments of a message are evaluated only if it is printed, so they must have no effects. */
#define TRACE(...) (history_is_traced ? history_trace(__VA_ARGS__) : (void)0)
#define REQUIRE(condition, ...) ((condition) ? (void)0 : history_fail(__VA_ARGS__))
