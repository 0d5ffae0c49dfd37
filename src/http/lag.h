/* lag.h - consumer groups, and how far their committed offsets are behind the partitions' high watermarks.
 *
 * Ownership  The result lives in the arena.
 * Threads    Any, with no lock held. It waits for other brokers for three seconds at most.
 */
#pragma once

#include "http/observed.h"

enum { UNKNOWN_LAG = -1, MAX_SURVEYED_GROUPS = 10000, MAX_SURVEYED_OFFSETS = 50000, MAX_SHOWN_CLIENTS = 3 };

typedef struct {
    TopicPartition name;
    int64_t offset;
    int64_t lag; /* or UNKNOWN_LAG, if the leader has not answered */
} GroupPosition;

typedef ARRAY_OF(GroupPosition) GroupPositions;

typedef struct {
    Str id, state;
    int32_t coordinator;
    size_t member_count;
    StrArray client_ids;      /* the first few that differ */
    GroupPositions positions; /* those of one topic are next to each other */
    int64_t lag;              /* the sum of those that are known */
    bool has_unknown_lag;
} GroupLag;

typedef struct {
    ARRAY_OF(GroupLag) groups;
    size_t listed_count;   /* whatever their names */
    size_t left_out_count; /* that match, but are past a limit or could not be read */
    bool is_incomplete;    /* a broker is loading groups, or has not answered */
} LagSurvey;

typedef struct {
    bool of_all_brokers; /* and not only the groups that this one coordinates */
    const char *find;    /* a part of the id, or "" */
} LagScope;

LagSurvey lag_survey(const Observed *observed, const Metadata *metadata, LagScope scope, Arena *arena);
