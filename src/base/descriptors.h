/* descriptors.h - keeps clients from taking the descriptors that logs, peers and ZooKeeper need.
 *
 * The kernel hands out the lowest free number, so a high one shows that few are left, and nothing need be counted.
 */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

/* How many sixteenths of RLIMIT_NOFILE each may fill. */
typedef enum { DESCRIPTORS_FOR_CLIENTS = 14, DESCRIPTORS_FOR_BROKERS = 15 } DescriptorShare;

static inline bool descriptor_is_within(int descriptor, DescriptorShare share)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (rlim_t)descriptor < limit.rlim_cur / 16 * share;
}
