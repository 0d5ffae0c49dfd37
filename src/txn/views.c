/* views.c - DescribeTransactions and ListTransactions. */
#include "base/clock.h"
#include "txn/driver.h"
#include "txn/state_names.h"

static PartitionSet unmarked_partitions(const Transaction *transaction, Arena *arena)
{
    PartitionSet all = transaction->latest.partitions, unmarked;
    ARENA_ARRAY_RESERVE(arena, &unmarked, all.count);
    for (size_t i = 0; i < all.count; i++)
        if (!transaction_is_prepared(transaction) || transaction->markers[i] != MARKER_WRITTEN)
            ARRAY_PUSH(&unmarked, all.items[i]);
    return unmarked;
}

static KafkaError describe(const TxnCaller *caller, DescribedTransaction *out)
{
    if (out->transactional_id.size == 0)
        return KAFKA_INVALID_REQUEST;
    Arena *arena = caller->arena;
    g_auto(Visit) visit = {0};
    KafkaError error =
        shards_visit(caller->coordinator->shards, caller->metadata, out->transactional_id, arena, &visit);
    if (error != KAFKA_NONE)
        return error;
    const Transaction *transaction = g_hash_table_lookup(visit.shard->entries, &out->transactional_id);
    if (!transaction)
        return KAFKA_TRANSACTIONAL_ID_NOT_FOUND;

    const TxnRecord *latest = &transaction->latest;
    out->transaction_state = str_of(TXN_STATE_NAMES[latest->state]);
    out->transaction_timeout_ms = latest->timeout_ms;
    out->transaction_start_time_ms = latest->start_timestamp;
    out->producer_id = latest->producer.id;
    out->producer_epoch = latest->producer.epoch;
    PartitionSet names = unmarked_partitions(transaction, arena);
    ARENA_ARRAY_RESERVE(arena, &out->topics, names.count);
    for (size_t next = 0; next < names.count;) {
        Str topic = arena_str(arena, names.items[next].topic);
        ARRAY_PUSH(&out->topics, (DescribedTransactionTopic){topic, partition_set_take_topic(names, &next, arena)});
    }
    return KAFKA_NONE;
}

DescribedTransaction txn_describe(const TxnCaller *caller, Str transactional_id)
{
    DescribedTransaction described = {.transactional_id = transactional_id, .transaction_state = STR("")};
    described.error_code = describe(caller, &described);
    return described;
}

typedef struct {
    unsigned states;          /* a bit for each */
    GHashTable *producer_ids; /* empty for all */
    int64_t started_before;
} Filter;

static unsigned read_states(StrArray names, Arena *arena, StrArray *unknown)
{
    unsigned states = names.count == 0 ? ~0U : 0;
    g_autoptr(GHashTable) seen = g_hash_table_new(str_key_hash, str_key_equal);
    ARENA_ARRAY_RESERVE(arena, unknown, names.count);
    FOR_EACH (name, names) {
        size_t state = 0;
        while (state < G_N_ELEMENTS(TXN_STATE_NAMES) && !str_equal(*name, str_of(TXN_STATE_NAMES[state])))
            state++;
        if (state < G_N_ELEMENTS(TXN_STATE_NAMES))
            states |= 1U << state;
        else if (g_hash_table_add(seen, name))
            ARRAY_PUSH(unknown, *name);
    }
    return states;
}

static bool passes(const Filter *filter, const TxnRecord *latest)
{
    return (filter->states & 1U << latest->state) && latest->start_timestamp < filter->started_before &&
           (g_hash_table_size(filter->producer_ids) == 0 ||
            g_hash_table_contains(filter->producer_ids, &latest->producer.id));
}

static void list_shard(const Shard *shard, const Filter *filter, Arena *arena, Buffer *listed)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, shard->entries);
    for (const Transaction *transaction; g_hash_table_iter_next(&each, NULL, (void **)&transaction);) {
        const TxnRecord *latest = &transaction->latest;
        if (!passes(filter, latest))
            continue;
        ListedTransaction row = {arena_str(arena, transaction->id), latest->producer.id,
                                 str_of(TXN_STATE_NAMES[latest->state])};
        buffer_append(listed, &row, sizeof row);
    }
}

void txn_list(const TxnCaller *caller, const ListTransactionsRequest *in, ListTransactionsResponse *out)
{
    g_autoptr(GHashTable) producer_ids = g_hash_table_new(int64_key_hash, g_int64_equal);
    FOR_EACH (id, in->producer_id_filters)
        g_hash_table_add(producer_ids, id);
    StrArray unknown;
    Filter filter = {read_states(in->state_filters, caller->arena, &unknown), producer_ids,
                     in->duration_filter < 0 ? INT64_MAX : wall_ms() - in->duration_filter};

    g_auto(Buffer) listed = {0};
    guint next = 0;
    for (Shard *shard; (shard = shards_next(caller->coordinator->shards, &next));) {
        LOCK_SCOPE(&shard->lock);
        if (shard->state == SHARD_LOADING) {
            out->error_code = KAFKA_COORDINATOR_LOAD_IN_PROGRESS;
            return;
        }
        if (shard->state == SHARD_LOADED)
            list_shard(shard, &filter, caller->arena, &listed);
    }
    out->unknown_state_filters = unknown;
    out->transaction_states = (ListedTransactionArray){arena_copy(caller->arena, listed.data, listed.size),
                                                       listed.size / sizeof(ListedTransaction)};
}
