/* ledger.h - all that was written to a log and promised about it, and whether a log that was reopened agrees. */
#pragma once

#include "tests/unit/log_fixture.h"

enum { LEDGER_OFFSETS = 64, IDEMPOTENT_PRODUCER = 1, TRANSACTIONAL_PRODUCER = 2 };

/* A batch of one record. */
typedef struct {
    enum { NOTHING, RECORD, COMMIT_MARKER, ABORT_MARKER } kind;
    int32_t producer; /* or 0 */
    int32_t sequence, epoch, key, value;
} Entry;

typedef struct {
    Entry entries[LEDGER_OFFSETS]; /* by offset */
    int32_t least_start, greatest_start;
    int32_t flushed, acknowledged, end; /* below the first, entries outlive the power; below the second, the process */
    int32_t topic_id;                   /* its first byte */
    int32_t may_forget_producers;       /* no bool, so that there is no padding to compare */
} Ledger;

int64_t ledger_timestamp(int64_t offset);
/* Of the producer's last record below the offset, or -1. */
int32_t ledger_last_sequence(const Ledger *ledger, int32_t producer, int64_t end);

/* What is wrong with the log, or NULL. Free it. A log that is not there is NULL too. */
char *ledger_find_fault(const Ledger *ledger, Log *log, bool has_lost_power);
