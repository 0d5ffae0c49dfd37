#include "storage/unsynced.h"

#include "storage/log_identity.h"

static void add_name(Unsynced *unsynced, const char *name)
{
    if (!g_slist_find_custom(unsynced->files, name, (GCompareFunc)strcmp))
        unsynced->files = g_slist_append(unsynced->files, g_strdup(name));
}

void unsynced_add_file(Unsynced *unsynced, const char *path)
{
    add_name(unsynced, strrchr(path, '/') + 1);
}

void unsynced_add_all(Unsynced *unsynced, const Unsynced *more)
{
    unsynced->topic_id |= more->topic_id;
    unsynced->own_folder |= more->own_folder;
    unsynced->parent_folder |= more->parent_folder;
    for (const GSList *name = more->files; name; name = name->next)
        add_name(unsynced, name->data);
}

void unsynced_clear(Unsynced *unsynced)
{
    g_slist_free_full(unsynced->files, g_free);
    *unsynced = (Unsynced){0};
}

static DiskError sync_path(Disk *disk, const char *path)
{
    return disk_unless_missing(disk_sync(disk, path));
}

static DiskError sync_file(Disk *disk, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return sync_path(disk, path);
}

DiskError unsynced_sync(const Unsynced *unsynced, Disk *disk, const char *own_folder, const char *parent_folder)
{
    for (const GSList *name = unsynced->files; name; name = name->next)
        DISK_TRY(sync_file(disk, own_folder, name->data));
    if (unsynced->topic_id)
        DISK_TRY(sync_file(disk, own_folder, TOPIC_ID_FILE));
    if (unsynced->own_folder)
        DISK_TRY(sync_path(disk, own_folder));
    return unsynced->parent_folder ? sync_path(disk, parent_folder) : 0;
}
