#include "tests/unit/ledger.h"

#include "base/clock.h"

#define EXPECT(condition, ...)                   \
    do {                                         \
        if (!(condition))                        \
            return g_strdup_printf(__VA_ARGS__); \
    } while (0)

/* A ledger, as far as the log reaches. */
typedef struct {
    const Ledger *ledger;
    Log *log;
    int start, end;
} Audit;

int64_t ledger_timestamp(int64_t offset)
{
    static int64_t first_ms;
    first_ms = first_ms ?: wall_ms();
    return first_ms + offset;
}

int32_t ledger_last_sequence(const Ledger *ledger, int32_t producer, int64_t end)
{
    while (end-- > 0)
        if (ledger->entries[end].kind == RECORD && ledger->entries[end].producer == producer)
            return ledger->entries[end].sequence;
    return -1;
}

/* The kind of the marker that ends the entry's transaction, or NOTHING while that is open. */
static int fate_of(const Audit *audit, int offset)
{
    const Entry *entries = audit->ledger->entries;
    if (entries[offset].producer != TRANSACTIONAL_PRODUCER)
        return COMMIT_MARKER;
    while (offset < audit->end && entries[offset].kind < COMMIT_MARKER)
        offset++;
    return offset < audit->end ? (int)entries[offset].kind : NOTHING;
}

static bool may_be_compacted(const Audit *audit, int offset)
{
    const Entry *entries = audit->ledger->entries;
    bool is_replaced = false;
    for (int later = offset + 1; later < audit->end; later++)
        is_replaced |= entries[later].kind == RECORD && entries[later].key == entries[offset].key &&
                       fate_of(audit, later) == COMMIT_MARKER;
    return log_config(audit->log).compacts && (is_replaced || fate_of(audit, offset) == ABORT_MARKER);
}

static char *check_abort(const Audit *audit, int offset)
{
    g_auto(Arena) arena = {0};
    LogRead read;
    EXPECT(log_read(audit->log, &(LogReadRequest){offset, 1, true, .stable_only = true}, &arena, &read) == KAFKA_NONE,
           "offset %d cannot be read as committed", offset);
    bool is_listed = false;
    for (size_t i = 0; i < read.aborts.count; i++)
        is_listed |= read.aborts.items[i].first_offset <= offset;
    EXPECT(is_listed == (fate_of(audit, offset) == ABORT_MARKER), "offset %d is wrongly taken as %s", offset,
           is_listed ? "aborted" : "committed");
    return NULL;
}

/* Each by a lookup of its own, so that both indexes are tried. */
static char *check_record(const Audit *audit, int offset)
{
    const Entry *entry = &audit->ledger->entries[offset];
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    EXPECT(read_once(audit->log, offset, 1, items) >= 0, "offset %d cannot be read", offset);
    const Item *item = items->len > 0 && ITEM_AT(items, 0)->offset == offset ? ITEM_AT(items, 0) : NULL;
    if (!item) {
        EXPECT(entry->kind > RECORD || (entry->kind == RECORD && may_be_compacted(audit, offset)),
               "there is a hole at offset %d", offset);
        return NULL;
    }
    EXPECT(entry->kind == RECORD && item->key == entry->key && item->value == entry->value &&
               item->leader_epoch == entry->epoch,
           "offset %d holds %d, and not %d", offset, item->value, entry->value);
    TimestampedOffset found;
    EXPECT(log_find_by_time(audit->log, ledger_timestamp(offset), &found) == KAFKA_NONE && found.offset == offset,
           "offset %d is not found by its time", offset);
    return entry->producer == TRANSACTIONAL_PRODUCER ? check_abort(audit, offset) : NULL;
}

static char *check_records(const Audit *audit)
{
    char *fault = NULL;
    for (int offset = audit->start; !fault && offset < audit->end; offset++)
        fault = check_record(audit, offset);
    return fault;
}

static char *check_epochs(const Audit *audit)
{
    const Entry *entries = audit->ledger->entries;
    for (int next = audit->start + 1; next <= audit->end; next++) {
        int32_t epoch = entries[next - 1].epoch;
        if (next < audit->end && entries[next].epoch == epoch)
            continue;
        EpochEnd found = log_end_of_epoch(audit->log, epoch);
        EXPECT(found.epoch == epoch && found.end_offset == next, "epoch %d ends at %d, and not at %d", epoch,
               (int)found.end_offset, next);
        EXPECT(next < audit->end || log_latest_epoch(audit->log) == epoch, "an epoch has outlived its records");
    }
    return NULL;
}

static char *check_producers(const Audit *audit)
{
    if (audit->ledger->may_forget_producers || audit->start == audit->end)
        return NULL;
    g_auto(Arena) arena = {0};
    ActiveProducerArray producers;
    EXPECT(log_list_producers(audit->log, &arena, &producers) == KAFKA_NONE, "the producers cannot be listed");
    for (int32_t id = IDEMPOTENT_PRODUCER; id <= TRANSACTIONAL_PRODUCER; id++) {
        int32_t found = -1, expected = ledger_last_sequence(audit->ledger, id, audit->end);
        for (size_t i = 0; i < producers.count; i++)
            if (producers.items[i].producer_id == id)
                found = producers.items[i].last_sequence;
        EXPECT(found == expected, "producer %d is at sequence %d, and not at %d", id, found, expected);
    }

    int first_open = audit->start;
    while (first_open < audit->end && fate_of(audit, first_open) != NOTHING)
        first_open++;
    int64_t stable = -1;
    EXPECT(log_stable_offset(audit->log, &stable) == KAFKA_NONE && stable == first_open,
           "the stable offset is %d, and not %d", (int)stable, first_open);
    return NULL;
}

char *ledger_find_fault(const Ledger *ledger, Log *log, bool has_lost_power)
{
    int promised = has_lost_power ? ledger->flushed : ledger->acknowledged;
    if (!log)
        return promised > 0 ? g_strdup("the log is gone") : NULL;
    log_set_high_watermark(log, INT64_MAX);
    Audit audit = {ledger, log, (int)log_offsets(log).start, (int)log_offsets(log).end};
    EXPECT(audit.end >= promised && audit.end <= ledger->end, "the log ends at %d, and not from %d to %d", audit.end,
           promised, ledger->end);
    EXPECT(audit.start >= ledger->least_start && audit.start <= ledger->greatest_start,
           "the log starts at %d, and not from %d to %d", audit.start, ledger->least_start, ledger->greatest_start);
    int topic_id = log_topic_id(log).bytes[0];
    EXPECT(topic_id == ledger->topic_id || (topic_id == 0 && promised == 0), "the topic id is %d", topic_id);
    return check_records(&audit) ?: check_epochs(&audit) ?: check_producers(&audit);
}
