/* log_seams.c - telling a segment that has lost its last batches from one that compaction has shortened.
 *
 * A roll does not wait for the old segment to reach the disk. A loss of power can keep the new one and cut the old one
 * between two batches, and no checksum shows that. So until the old one is flushed, a seam file says that the new one
 * may only follow it without a gap.
 */
#include "storage/log_private.h"

DiskError log_add_segment_with_seam(Log *log, int64_t base_offset)
{
    g_autofree char *path = offset_file_path(log->path, base_offset, SEAM_SUFFIX);
    DISK_TRY(disk_write_file(log_disk(log), path, (Bytes){0}));
    DiskError error = log_add_segment(log, base_offset);
    if (error)
        disk_remove(log_disk(log), path);
    else
        log_active_segment(log)->has_seam = true;
    return error;
}

DiskError log_remove_seam(Log *log, Segment *segment)
{
    if (!segment->has_seam)
        return 0;
    g_autofree char *path = segment_path(segment, SEAM_SUFFIX);
    DISK_TRY(disk_remove(log_disk(log), path));
    segment->has_seam = false;
    return 0;
}

DiskError log_remove_flushed_seams(Log *log)
{
    for (guint i = 0; i < log->segments->len && log_segment(log, i)->base_offset <= log->recovery_point; i++)
        DISK_TRY(log_remove_seam(log, log_segment(log, i)));
    return 0;
}

bool log_seam_is_torn(const Log *log, guint number)
{
    const Segment *next = number + 1 < log->segments->len ? log_segment(log, number + 1) : NULL;
    return next && next->has_seam && log_segment(log, number)->end_offset < next->base_offset;
}
