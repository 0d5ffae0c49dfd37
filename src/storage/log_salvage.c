/* log_salvage.c - finding the sound batches that follow a damaged one, whose size cannot be trusted. */
#include "storage/log_read.h"
#include "storage/scanner.h"

typedef struct {
    SegmentView view;
    size_t size;
    int64_t from, end;
    SalvagedBatchTaker *take;
    void *context;
} Salvage;

static DiskError plan(Log *log, Salvage *salvage)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return DISK_STALE;
    guint number = log_segment_number(log, salvage->from);
    DISK_TRY(segment_view_open(&salvage->view, log, number));
    salvage->size = salvage->view.segment->size;
    salvage->end = number + 1 < log->segments->len ? log_segment(log, number + 1)->base_offset : log->offsets.end;
    return 0;
}

/* Returns at the first byte that begins no sound batch. */
static DiskError take_while_sound(const Salvage *salvage, Scanner *scanner)
{
    while (scanner_next(scanner)) {
        const BatchHeader *header = &scanner->header;
        if (header->base_offset < salvage->view.segment->base_offset || header->last_offset >= salvage->end)
            return 0;
        Bytes batch;
        DISK_TRY(scanner_read_batch(scanner, &batch));
        if (!batch_checksum_matches(batch))
            return 0;
        if (header->last_offset >= salvage->from)
            salvage->take(salvage->context, batch);
    }
    return scanner->error == DISK_DAMAGED ? 0 : scanner->error;
}

static DiskError search(const Salvage *salvage)
{
    g_auto(Scanner) scanner = scanner_start(&salvage->view.segment->file, 0, salvage->size, SCAN_EVERYTHING);
    do
        DISK_TRY(take_while_sound(salvage, &scanner));
    while (scanner_slip(&scanner));
    return 0;
}

KafkaError log_salvage(Log *log, int64_t *offset, SalvagedBatchTaker *take, void *context)
{
    Salvage salvage = {.from = *offset, .take = take, .context = context};
    DiskError error = plan(log, &salvage) ?: search(&salvage);
    error = segment_view_judge(&salvage.view, log, error);
    segment_view_clear(&salvage.view);
    if (!error)
        *offset = MAX(*offset, salvage.end);
    return error == DISK_STALE ? KAFKA_STORAGE_ERROR : log_check(log, error, "read");
}
