/* known_apis.h - every request type of Kafka 3.9, also those that have no definition here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;
    int16_t last_version;
    bool is_for_controllers; /* of KRaft, so that no broker serves it */
} KnownApi;

/* NULL for a key that is newer. Keys start at 0 and have no gaps. */
const KnownApi *known_api(int key);
