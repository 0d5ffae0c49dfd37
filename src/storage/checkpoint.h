/* checkpoint.h - Kafka's checkpoint text: a version, a count, and that many lines. */
#pragma once

#include "storage/disk.h"

/* Gets a line's fields, as many as were asked for. False if they are not valid. */
typedef bool CheckpointLineReader(void *context, char **fields);

/* A missing or empty file has no lines. DISK_DAMAGED may come after some lines have been read. */
DiskError checkpoint_read(Disk *disk, const char *path, guint field_count, CheckpointLineReader *read_line,
                          void *context);

/* Turns `lines` into the whole text. */
void checkpoint_add_heading(GString *lines, size_t line_count);

/* A whole decimal number from 0 to `max`. */
bool checkpoint_parse_number(const char *text, int64_t max, int64_t *number);
