#include "tools/console/line_reader.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define READ_BYTES (256 * KIB)

static LineStatus cut_line(LineReader *reader, size_t end, Str *line)
{
    *line = (Str){(const char *)reader->pending.data + reader->start, end - reader->start};
    bool fits = !reader->is_skipping && line->size <= reader->max_line_bytes;
    reader->start = reader->searched = MIN(end + 1, reader->pending.size);
    reader->is_skipping = false;
    reader->line_number++;
    return fits ? LINE_READ : LINE_TOO_LONG;
}

static LineStatus read_more(LineReader *reader, int timeout_ms)
{
    Buffer *pending = &reader->pending;
    size_t kept = pending->size - reader->start;
    if (kept > reader->max_line_bytes) {
        reader->is_skipping = true;
        kept = 0;
    }
    if (kept > 0 && reader->start > 0)
        memmove(pending->data, pending->data + reader->start, kept);
    reader->start = 0;
    reader->searched = pending->size = kept;

    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, timeout_ms) <= 0)
        return LINE_NOT_YET;
    ssize_t size = read(STDIN_FILENO, buffer_reserve(pending, READ_BYTES), READ_BYTES);
    if (size < 0)
        return errno == EAGAIN ? LINE_NOT_YET : LINE_FAILED;
    pending->size += (size_t)size;
    reader->has_ended = size == 0;
    return LINE_NOT_YET;
}

LineStatus line_reader_next(LineReader *reader, int timeout_ms, Str *line)
{
    const Buffer *pending = &reader->pending;
    size_t unsearched = pending->size - reader->searched;
    const uint8_t *newline = unsearched ? memchr(pending->data + reader->searched, '\n', unsearched) : NULL;
    if (newline)
        return cut_line(reader, (size_t)(newline - pending->data), line);
    if (!reader->has_ended)
        return read_more(reader, timeout_ms);
    return reader->start < pending->size || reader->is_skipping ? cut_line(reader, pending->size, line) : LINE_END;
}

void line_reader_clear(LineReader *reader)
{
    buffer_release(&reader->pending);
}
