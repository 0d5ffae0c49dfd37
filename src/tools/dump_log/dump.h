/* dump.h - what the parts of kafka-dump-log share. */
#pragma once

#include "tools/dump_log/decoders.h"
#include "tools/dump_log/report.h"

typedef struct {
    Report report;
    Decoder decoder;
    bool shows_records, shows_data, skips_record_metadata;
    bool only_verifies_indexes, only_checks_sanity;
    int64_t max_bytes; /* of each log; negative for all */
} Dump;

/* A file of a partition's folder. Its name is "<base offset><suffix>". */
typedef struct {
    const char *path;
    const char *stem; /* the path without the suffix, which its siblings share */
    int64_t base_offset;
    Arena *arena; /* lasts for this file */
} DumpedFile;

/* Each fails if it cannot read the file to its end. What merely looks wrong goes to standard error. */
typedef bool Dumper(Dump *dump, const DumpedFile *file, GError **error);
Dumper dump_log, dump_offset_index, dump_time_index, dump_abort_index, dump_snapshot;

/* Lines for standard error, under a heading. Zeroed but for that, it is empty. */
typedef struct {
    const char *heading; /* the file's path follows it */
    GString *lines;
} Findings;

void findings_add(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints them, if there are any, and empties them. */
void findings_tell(Findings *findings, const DumpedFile *file);

/* A producer's sequence numbers start again at 0 after the largest. */
static inline int32_t sequence_plus(int32_t sequence, int64_t steps)
{
    return (int32_t)(((uint64_t)sequence + (uint64_t)steps) & INT32_MAX);
}
