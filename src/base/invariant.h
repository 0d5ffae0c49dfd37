/* invariant.h - assertions that stay on in release builds.
 *
 * They guard what our own code promises. Bytes from a socket, a disk or ZooKeeper are validated, never asserted on.
 */
#pragma once

_Noreturn void invariant_broken(const char *condition, const char *file, int line);

#define INVARIANT(condition) \
    (__builtin_expect(!!(condition), 1) ? (void)0 : invariant_broken(#condition, __FILE__, __LINE__))
#define UNREACHABLE() invariant_broken("unreachable", __FILE__, __LINE__)
