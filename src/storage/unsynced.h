/* unsynced.h - the small files and folders that a log's next flush must sync. Its holder's lock guards it. */
#pragma once

#include "storage/disk.h"

/* Nearly every new log has these three, so they take no allocation. */
typedef struct {
    bool topic_id, own_folder, parent_folder;
    GSList *files; /* the names of others in its own folder, which may move meanwhile */
} Unsynced;

void unsynced_add_file(Unsynced *unsynced, const char *path);
void unsynced_add_all(Unsynced *unsynced, const Unsynced *more);
void unsynced_clear(Unsynced *unsynced);

/* What has gone since needs no sync. */
DiskError unsynced_sync(const Unsynced *unsynced, Disk *disk, const char *own_folder, const char *parent_folder);
