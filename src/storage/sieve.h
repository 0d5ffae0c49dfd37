/* sieve.h - decides what compaction keeps of each batch. It first learns the dirty batches, then sifts all of them.
 *
 * Threads  One at a time, without the log's lock.
 */
#pragma once

#include "storage/key_map.h"
#include "storage/transaction_fates.h"

typedef struct {
    /* Given. */
    Log *log;
    KeyMap *keys;
    TransactionFates fates;
    int64_t first_dirty, end; /* the offsets to learn; `end` comes down if the map fills. All from it on is kept */
    int64_t now_ms, delete_retention_ms;
    bool drops_old_tombstones; /* those of formats 0 and 1, which go by the time of their segment's file */

    /* Found. */
    enum { REPLICAS_UNASKED, REPLICAS_IN_SYNC, REPLICAS_BEHIND } replicas; /* asked when a tombstone is first due */
    bool has_kept_old_tombstone;
    int64_t latest_horizon_ms; /* of what was kept only until its horizon; starts at -1 */

    Buffer survivors, rewritten;
} Sieve;

/* Frees the map too. */
void sieve_clear(Sieve *sieve);

/* Both take batches in order, with their checksums checked, and give DISK_DAMAGED for records that cannot be read. */
DiskError sieve_learn(Sieve *sieve, const BatchHeader *header, Bytes batch);

typedef struct {
    Bytes batch;                       /* the very one that was given, a new one until the next call, or none */
    const AbortedTransaction *aborted; /* by a marker that was kept, or NULL */
} Sifted;

DiskError sieve_sift(Sieve *sieve, const BatchHeader *header, Bytes batch, Sifted *sifted);
