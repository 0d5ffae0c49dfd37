/* libfuzzer.c - hands libFuzzer's inputs to the target that FUZZ_TARGET names. */
#include <signal.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const Target *target = targets;

/* libFuzzer counts only the wall clock, but takes this signal as a request to finish. */
static void finish_at_cpu_limit(int number G_GNUC_UNUSED)
{
    raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    while (target->name && g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0)
        target++;
    if (!target->name)
        g_error("FUZZ_TARGET must name a folder of tests/fuzz/corpus");
    signal(SIGXCPU, finish_at_cpu_limit);
    fuzz_set_up();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, (Bytes){data, size});
    return 0;
}
