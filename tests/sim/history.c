#include "tests/sim/history.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

Arena history_arena;
bool history_is_traced;

static int64_t *counts;
static char how_to_replay[512];

static void print_line(const char *prefix, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    printf("%7.3f  %s%s\n", (double)agenda_now_ms() / 1000, prefix, text);
}

void history_trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

static _Noreturn void give_up(int signal_number G_GNUC_UNUSED)
{
    _exit(write(STDOUT_FILENO, how_to_replay, strlen(how_to_replay)) < 0 ? 2 : 1);
}

void history_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("FAILED: ", format, arguments);
    va_end(arguments);
    give_up(0);
}

void history_count(size_t milestone)
{
    counts[milestone]++;
}

static bool report(const Simulator *simulator, int history_total)
{
    bool is_thorough = true;
    for (size_t i = 0; i < simulator->milestone_count; i++) {
        printf("%12" PRId64 " %s\n", counts[i], simulator->milestones[i]);
        is_thorough &= counts[i] > 0 || history_total < simulator->quick_count;
    }
    if (is_thorough)
        printf("%12d histories, all clean\n", history_total);
    else
        puts("FAILED: something that the simulator is meant to exercise never happened");
    return is_thorough;
}

int history_main(int argc, char **argv, const Simulator *simulator)
{
    int first_seed = 1, history_total = simulator->quick_count, replayed_seed = 0;
    const GOptionEntry entries[] = {
        {"histories", 0, 0, G_OPTION_ARG_INT, &history_total, "Play this many histories", "COUNT"},
        {"first-seed", 0, 0, G_OPTION_ARG_INT, &first_seed, "Number them from this seed, and not from 1", "SEED"},
        {"replay", 0, 0, G_OPTION_ARG_INT, &replayed_seed, "Play one history, and print what happens in it", "SEED"},
        {0},
    };
    g_autoptr(GOptionContext) options = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(options, entries, NULL);
    if (!g_option_context_parse(options, &argc, &argv, &error) || argc > 1 || history_total < 1 || first_seed < 1) {
        g_printerr("%s. Try --help.\n", error ? error->message : "Expected only options, with numbers from 1 up");
        return 2;
    }
    if (replayed_seed) {
        first_seed = replayed_seed;
        history_total = 1;
        history_is_traced = true;
    }

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    (void)signal(SIGABRT, give_up); /* an invariant of the code under test */
    counts = g_new0(int64_t, simulator->milestone_count);
    for (int i = 0; i < history_total; i++) {
        uint32_t seed = (uint32_t)first_seed + i;
        g_snprintf(how_to_replay, sizeof how_to_replay, "To see how: %s --replay %u\n", argv[0], seed);
        random_seed(seed);
        agenda_reset();
        simulator->play();
        arena_release(&history_arena);
    }
    return report(simulator, history_total) ? 0 : 1;
}
