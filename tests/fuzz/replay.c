/* replay.c - runs every input of every corpus once, with any compiler. After a fault, the last line names the input. */
#include "fuzz.h"

static void replay(const Target *target, const char *path)
{
    g_autofree char *content = NULL;
    size_t size;
    INVARIANT(g_file_get_contents(path, &content, &size, NULL));
    g_autofree uint8_t *exact = g_memdup2(content, size);
    g_printerr("%s\n", path);
    fuzz_run(target, (Bytes){exact, size});
}

int main(void)
{
    fuzz_set_up();
    for (const Target *target = targets; target->name; target++) {
        g_autofree char *corpus = g_build_filename(g_getenv("srcdir") ?: ".", "tests/fuzz/corpus", target->name, NULL);
        g_autoptr(GDir) inputs = g_dir_open(corpus, 0, NULL);
        if (!inputs)
            g_error("There is no %s. Run this from the top of the source tree.", corpus);
        for (const char *name; (name = g_dir_read_name(inputs));) {
            g_autofree char *path = g_build_filename(corpus, name, NULL);
            replay(target, path);
        }
    }
    return 0;
}
