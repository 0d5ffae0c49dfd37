#include "tools/dump_log/files.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"

/* A hundred times the default of segment.index.bytes. */
#define MAX_WHOLE_FILE_BYTES (1024 * MIB)

static bool cannot_read(const char *path, const char *cause, GError **error)
{
    return fail(error, ERROR_STORAGE, CAUSE("Cannot read %s: %s", path, cause), NO_REMEDY);
}

bool log_file_open(LogFile *file, const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return cannot_read(path, g_strerror(errno), error);
    if (!S_ISREG(status.st_mode))
        return cannot_read(path, "it is not a regular file", error);
    *file = (LogFile){path, (size_t)status.st_size, .stream = fopen(path, "rbe")};
    return file->stream || cannot_read(path, g_strerror(errno), error);
}

void log_file_close(LogFile *file)
{
    if (file->stream)
        fclose(g_steal_pointer(&file->stream));
    buffer_release(&file->buffer);
}

static bool read_on(LogFile *file, void *into, size_t size, GError **error)
{
    return fread(into, 1, size, file->stream) == size ||
           cannot_read(file->path, feof(file->stream) ? "it was cut short meanwhile" : g_strerror(errno), error);
}

bool read_whole_file(const char *path, Arena *arena, Bytes *contents, GError **error)
{
    g_auto(LogFile) file = {0};
    if (!log_file_open(&file, path, error))
        return false;
    if (file.size > MAX_WHOLE_FILE_BYTES)
        return cannot_read(path, "it is larger than 1 GiB, which no index or snapshot is", error);
    uint8_t *data = arena_alloc_raw(arena, file.size);
    *contents = (Bytes){data, file.size};
    return read_on(&file, data, file.size, error);
}

static bool fill_buffer(LogFile *file, size_t size, GError **error)
{
    size_t missing = size - MIN(size, file->buffer.size);
    return read_on(file, buffer_extend(&file->buffer, missing), missing, error);
}

BatchStatus log_file_read(LogFile *file, size_t position, GError **error)
{
    if (position >= file->size)
        return BATCH_INCOMPLETE;
    size_t left = file->size - position;
    file->buffer.size = 0;
    if (fseeko(file->stream, (off_t)position, SEEK_SET) != 0) {
        cannot_read(file->path, g_strerror(errno), error);
        return BATCH_CORRUPT;
    }
    if (!fill_buffer(file, MIN(left, BATCH_HEADER_BYTES), error))
        return BATCH_CORRUPT;

    BatchStatus status = batch_read_header(buffer_bytes(&file->buffer), &file->header);
    if (status == BATCH_CORRUPT)
        fail(error, ERROR_MALFORMED,
             CAUSE("%s has no batch at position %zu: the size, format or codec there is impossible", file->path,
                   position),
             load_int64(file->buffer.data + sizeof(int32_t)) == 0
                 ? REMEDY("Zeros are what log.preallocate or a crash leaves at the end of a log.")
                 : NO_REMEDY);
    if (status != BATCH_OK)
        return status;
    if (file->header.size > left)
        return BATCH_INCOMPLETE;
    if (!fill_buffer(file, file->header.size, error))
        return BATCH_CORRUPT;
    file->batch = (Bytes){file->buffer.data, file->header.size};
    return BATCH_OK;
}
