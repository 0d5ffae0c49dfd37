/* world.h - one transactional id, its coordinator, the partitions it writes to, and the producers that claim it. */
#pragma once

#include "tests/sim/history.h"
#include "txn/transaction.h"

enum {
    PARTITION_COUNT = 4,
    TIMEOUT_MS = 3000,
    TIMEOUT_CHECK_INTERVAL_MS = 500,
    ID_EXPIRATION_MS = 20000,
    EXPIRY_CHECK_INTERVAL_MS = 1000,
    LONGEST_TRIP_MS = 400,
    LONGEST_SKEW_MS = 60000, /* of a coordinator's wall clock */
};

enum {
    STEPS,
    COMMITS,
    ABORTS,
    TIMEOUTS,
    PRODUCERS_FENCED,
    BUMPS,
    EPOCHS_EXHAUSTED,
    LATE_WRITES_REFUSED,
    MARKERS_FAILED,
    MARKERS_FENCED,
    FAILED_APPENDS,
    FAILOVERS,
    DECISIONS_LOST,
    DECISIONS_INHERITED,
    IDS_EXPIRED,
};

typedef enum { UNDECIDED, COMMITTED, ABORTED } Fate;

/* A transaction as its producer means it. */
typedef struct {
    int number;
    bool wants_commit;
    Fate fate; /* as first seen, in a partition or in an answer */
} Transfer;

typedef struct {
    bool is_stormy;
    bool has_quorum; /* for appends to the state log */
    Transaction *transaction;
    int transfer_count, commit_count;
    struct Producer *owner; /* the last to be given an epoch of its own */
} World;

extern World world;

/* What a message takes, and whether it is lost. */
int32_t trip_ms(void);
bool is_lost(void);
/* Fails the history if the transfer has met the other fate. */
void settle(Transfer *transfer, Fate fate, const char *where);

/* driver.c */

typedef struct Call {
    TxnEvent event;
    /* Called once, on the coordinator. KAFKA_NOT_COORDINATOR if that has moved. */
    void (*on_answer)(struct Call *call, KafkaError answer);
    void *context;
    ProducerLife granted;

    int64_t end_offset;
} Call;

void driver_begin(void);
void driver_end(void);
void driver_serve(Call *call);
void driver_fail_over(void);

/* partitions.c */

TopicPartition partition_named(int index);
void partitions_begin(void);
void partitions_end(void);
size_t partitions_open_count(void);

typedef struct {
    int partition;
    ProducerLife producer;
    Transfer *transfer; /* NULL for a write that its producer has given up on */
    void (*on_answer)(void *context, KafkaError answer);
    void *context;

    int marker_count; /* when the coordinator was asked */
} Write;

void partition_write(void *write);
KafkaError partition_mark(int index, ProducerLife producer, bool commits, int coordinator_epoch);

/* producers.c */

typedef struct Producer Producer;

Producer *producer_start(void);
void producer_stall(Producer *producer, int32_t length_ms);
void producer_crash(Producer *producer);
bool producer_is_running(const Producer *producer);
