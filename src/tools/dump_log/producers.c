/* producers.c - what a log keeps about producers: their snapshots, and the transactions that they aborted. */
#include "base/error.h"
#include "storage/segment.h"
#include "storage/snapshot_format.h"
#include "tools/dump_log/dump.h"
#include "tools/dump_log/files.h"

bool dump_abort_index(Dump *dump, const DumpedFile *file, GError **error)
{
    Report *report = &dump->report;
    Bytes entries;
    if (!read_whole_file(file->path, file->arena, &entries, error))
        return false;
    size_t at = 0;
    for (; at + ABORT_BYTES <= entries.size; at += ABORT_BYTES) {
        int16_t version = load_int16(entries.data + at);
        if (version != 0)
            return fail(
                error, ERROR_MALFORMED,
                CAUSE("%s is corrupt: the entry at byte %zu has the unknown version %d", file->path, at, version),
                NO_REMEDY);
        AbortedTransaction aborted = abort_decode(entries.data + at);
        report_begin_row(report, "aborted_transaction", "");
        report_number(report, "version", version);
        report_number(report, "producerId", aborted.producer_id);
        report_number(report, "firstOffset", aborted.first_offset);
        report_number(report, "lastOffset", aborted.last_offset);
        report_number(report, "lastStableOffset", aborted.last_stable_offset);
        report_end_row(report);
    }
    Findings ragged = {"Found an incomplete entry in "};
    if (at < entries.size)
        findings_add(&ragged, "%zu bytes follow byte %zu", entries.size - at, at);
    findings_tell(&ragged, file);
    return true;
}

static void show_producer(Report *report, SnapshotEntry entry)
{
    report_begin_row(report, "producer", "");
    report_number(report, "producerId", entry.producer_id);
    report_number(report, "producerEpoch", entry.producer_epoch);
    report_number(report, "coordinatorEpoch", entry.coordinator_epoch);
    report_optional(report, "currentTxnFirstOffset", entry.transaction_start);
    report_number(report, "lastTimestamp", entry.timestamp);
    if (entry.last_offset >= 0) {
        report_number(report, "firstSequence", sequence_plus(entry.last_sequence, -(int64_t)entry.offset_delta));
        report_number(report, "lastSequence", entry.last_sequence);
        report_number(report, "lastOffset", entry.last_offset);
        report_number(report, "offsetDelta", entry.offset_delta);
        report_number(report, "timestamp", entry.timestamp);
    } else if (!report->is_json) {
        putchar(' '); /* as Kafka does */
    }
    report_end_row(report);
}

bool dump_snapshot(Dump *dump, const DumpedFile *file, GError **error)
{
    Bytes snapshot;
    if (!read_whole_file(file->path, file->arena, &snapshot, error))
        return false;
    const char *damage = snapshot_find_damage(snapshot);
    if (damage) {
        Findings findings = {"Snapshot is corrupt: "};
        findings_add(&findings, "It cannot be used, since %s", damage);
        findings_tell(&findings, file);
    }
    for (size_t i = 0; !damage && i < snapshot_count(snapshot); i++)
        show_producer(&dump->report, snapshot_entry(snapshot, i));
    return true;
}
