/* unit.h - registers Check tests where they are defined.
 *
 *     TEST(arena, memory_is_zeroed) { ck_assert(...); }
 *
 * CK_RUN_SUITE=arena ./unit-tests runs one suite, and CK_RUN_CASE=memory_is_zeroed one test.
 */
#pragma once

#include <check.h>
#include <stdbool.h>

/* An old alias of ck_abort_msg(), whose name base/error.h uses. */
#undef fail

void unit_register(const char *suite, const TTest *test);

/* A new directory that is removed when the test passes. The same one for each call in a test. */
const char *unit_directory(void);
/* Removes it now, so that the next call gives a new one. */
void unit_remove_directory(void);

/* Removes all that is in it. */
void unit_empty_directory(void);

/* Whether ODRADEK_FULL asks for the long version of a test. */
bool is_full_run(void);

#define TEST(suite, name)                                                      \
    static void suite##_##name(int iteration);                                 \
    __attribute__((constructor)) static void register_##suite##_##name(void)   \
    {                                                                          \
        static const TTest test = {#name, suite##_##name, __FILE__, __LINE__}; \
        unit_register(#suite, &test);                                          \
    }                                                                          \
    static void suite##_##name(int iteration __attribute__((unused)))
