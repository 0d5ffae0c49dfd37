#include "tests/unit/unit.h"

#include <ftw.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>

enum { TEST_TIMEOUT_SECONDS = 120, FULL_TEST_TIMEOUT_SECONDS = 1200, OPEN_DIRECTORIES = 16 };

static SRunner *runner;
static GHashTable *suites;
static char *directory;

const char *unit_directory(void)
{
    if (!directory)
        directory = g_dir_make_tmp("odradek-unit-XXXXXX", NULL);
    ck_assert_ptr_nonnull(directory);
    return directory;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

void unit_remove_directory(void)
{
    if (directory)
        nftw(directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&directory, g_free);
}

void unit_empty_directory(void)
{
    nftw(unit_directory(), remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    ck_assert_int_eq(mkdir(directory, 0700), 0);
}

bool is_full_run(void)
{
    return *(g_getenv("ODRADEK_FULL") ?: "");
}

void unit_register(const char *suite_name, const TTest *test)
{
    if (!runner) {
        runner = srunner_create(NULL);
        suites = g_hash_table_new(g_str_hash, g_str_equal);
    }
    Suite *suite = g_hash_table_lookup(suites, suite_name);
    if (!suite) {
        suite = suite_create(suite_name);
        g_hash_table_insert(suites, (char *)suite_name, suite);
        srunner_add_suite(runner, suite);
    }
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, is_full_run() ? FULL_TEST_TIMEOUT_SECONDS : TEST_TIMEOUT_SECONDS);
    tcase_add_checked_fixture(test_case, NULL, unit_remove_directory);
    tcase_add_test(test_case, test);
    suite_add_tcase(suite, test_case);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    srunner_run_all(runner, CK_ENV);
    gboolean passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    g_hash_table_unref(suites);
    return passed ? 0 : 1;
}
