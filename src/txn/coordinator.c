/* coordinator.c - what happens to whole shards. */
#include "base/clock.h"
#include "shard/loading.h"
#include "txn/driver.h"
#include "txn/records.h"

static GHashTable *read_transactions(const Shard *shard, Load *load)
{
    g_auto(TxnReplay) replay = txn_replay_new(&txn_coordinator_of(shard)->rules, shard->label);
    bool is_whole = load_batches(load, (BatchTaker *)reader_take_batch, &replay.reader);
    return is_whole ? g_hash_table_ref(replay.transactions) : NULL;
}

static void step_all(Visit *visit, TxnEventKind kind)
{
    g_auto(Arena) arena = {0};
    visit->arena = &arena;
    GHashTableIter each;
    g_hash_table_iter_init(&each, visit->shard->entries);
    for (Transaction *transaction; g_hash_table_iter_next(&each, NULL, (void **)&transaction); arena_reset(&arena)) {
        txn_visit_step(visit, transaction, (TxnEvent){kind});
        if (transaction->latest.state == TXN_DEAD)
            g_hash_table_iter_remove(&each);
    }
    visit->arena = NULL;
}

static void resume_transactions(Visit *visit)
{
    step_all(visit, TXN_LOADED);
}

static void dismiss_transactions(Visit *visit)
{
    if (visit->shard->state != SHARD_LOADED)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, visit->shard->entries);
    for (Transaction *transaction; g_hash_table_iter_next(&each, NULL, (void **)&transaction);) {
        txn_wake_waiters(visit, transaction);
        list_unlink(&transaction->in_timers);
    }
}

static void tick(Visit *visit)
{
    int64_t now_ms = monotonic_ms(), wake_ms = NO_DEADLINE;
    LIST_FOR_EACH (Transaction, transaction, &visit->shard->timed, in_timers) {
        if (transaction->wake_ms <= now_ms)
            txn_visit_step(visit, transaction, (TxnEvent){TXN_TICK});
        wake_ms = MIN(wake_ms, transaction->wake_ms);
    }
    visit->shard->wake_ms = wake_ms;
}

static const ShardKind TRANSACTION_SHARDS = {
    .topic = TRANSACTION_STATE_TOPIC,
    .entries_name = "transactional ids",
    .chores_thread = "txn-chores",
    .alarm_thread = "txn-timeouts",
    .shard_size = sizeof(Shard),
    .read = read_transactions,
    .on_loaded = resume_transactions,
    .on_unloading = dismiss_transactions,
    .on_tick = tick,
};

static void expire_ids(void *shards)
{
    guint next = 0;
    for (Shard *shard; (shard = shards_next(shards, &next));) {
        g_auto(Visit) visit = visit_begin(shard, NULL);
        if (shard->state == SHARD_LOADED)
            step_all(&visit, TXN_EXPIRE);
    }
}

TxnCoordinator *txn_coordinator_new(const TxnOptions *options)
{
    const BrokerConfig *config = options->config;
    TxnCoordinator *coordinator = g_new(TxnCoordinator, 1);
    *coordinator = (TxnCoordinator){
        .options = *options,
        .rules = {.timeout_check_interval_ms = config->transaction_abort_timed_out_transaction_cleanup_interval_ms,
                  .id_expiration_ms = config->transactional_id_expiration_ms},
        .is_supported = ibp_write_txn_markers_version(config->ibp) != IBP_NEVER,
        .shards = shards_new(&TRANSACTION_SHARDS, config->transaction_state_log_load_buffer_size, coordinator),
        .sender = marker_sender_new(&(MarkerSenderOptions){options->broker_id, config, options->local,
                                                           options->peer_security, txn_note_marker_answer}),
    };
    int64_t interval_ms = config->transaction_remove_expired_transaction_cleanup_interval_ms;
    scheduler_every(coordinator->shards->chores, interval_ms, interval_ms, expire_ids, coordinator->shards);
    return coordinator;
}

void txn_coordinator_stop(TxnCoordinator *coordinator)
{
    shards_stop(coordinator->shards);
    marker_sender_stop(coordinator->sender);
}

void txn_coordinator_free(TxnCoordinator *coordinator)
{
    txn_coordinator_stop(coordinator);
    marker_sender_free(coordinator->sender);
    shards_free(coordinator->shards);
    g_free(coordinator);
}

void txn_coordinator_note_role(TxnCoordinator *coordinator, Partition *partition, bool leads)
{
    shards_note_role(coordinator->shards, partition, leads);
}
