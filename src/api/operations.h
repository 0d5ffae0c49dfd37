/* operations.h - the bit fields that tell a client what it may do. With no authorizer, that is everything. */
#pragma once

enum {
    MAY_READ = 1 << 3,
    MAY_WRITE = 1 << 4,
    MAY_CREATE = 1 << 5,
    MAY_DELETE = 1 << 6,
    MAY_ALTER = 1 << 7,
    MAY_DESCRIBE = 1 << 8,
    MAY_ACT_AS_BROKER = 1 << 9,
    MAY_DESCRIBE_CONFIGS = 1 << 10,
    MAY_ALTER_CONFIGS = 1 << 11,
    MAY_WRITE_IDEMPOTENTLY = 1 << 12,

    COMMON_OPERATIONS = MAY_CREATE | MAY_ALTER | MAY_DESCRIBE | MAY_DESCRIBE_CONFIGS | MAY_ALTER_CONFIGS,
    ALL_TOPIC_OPERATIONS = COMMON_OPERATIONS | MAY_READ | MAY_WRITE | MAY_DELETE,
    ALL_CLUSTER_OPERATIONS = COMMON_OPERATIONS | MAY_ACT_AS_BROKER | MAY_WRITE_IDEMPOTENTLY,
};
