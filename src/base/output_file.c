#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static int open_to_append(OutputFile *file, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    /* After a failure, the next attempt waits for another file's worth of lines. */
    file->size = descriptor < 0 ? 0 : lseek(descriptor, 0, SEEK_END);
    return descriptor;
}

bool output_file_open(OutputFile *file, const char *path, Rotation rotation, GError **error)
{
    int descriptor = open_to_append(file, path);
    if (descriptor < 0)
        return fail(error, ERROR_STORAGE, CAUSE("cannot write %s: %s", path, g_strerror(errno)), NO_REMEDY);
    file->path = g_strdup(path);
    file->rotation = rotation;
    file->descriptor = descriptor;
    return true;
}

void output_file_reopen(OutputFile *file)
{
    int fresh = file->path ? open_to_append(file, file->path) : -1;
    if (fresh < 0)
        return;
    dup3(fresh, file->descriptor, O_CLOEXEC);
    close(fresh);
}

static void shift_files(const OutputFile *file)
{
    for (int number = file->rotation.kept_count; number > 0; number--) {
        g_autofree char *from = number > 1 ? g_strdup_printf("%s.%d", file->path, number - 1) : g_strdup(file->path);
        g_autofree char *to = g_strdup_printf("%s.%d", file->path, number);
        rename(from, to);
    }
}

static void rotate(OutputFile *file)
{
    /* Another broker with the same folder, or logrotate, may have come first. */
    struct stat named;
    if (stat(file->path, &named) == 0 && named.st_size >= file->rotation.max_bytes)
        shift_files(file);
    output_file_reopen(file);
}

void output_file_write(OutputFile *file, Str line)
{
    if (write(file->descriptor, line.data, line.size) < 0 || file->rotation.max_bytes == 0)
        return;
    file->size += (int64_t)line.size;
    if (file->size < file->rotation.max_bytes || atomic_exchange(&file->is_being_replaced, true))
        return;
    rotate(file);
    file->is_being_replaced = false;
}
