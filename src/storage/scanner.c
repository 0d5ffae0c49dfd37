#include "storage/scanner.h"

#include "storage/offset_range.h"

Scanner scanner_start(CachedFile *file, size_t position, size_t limit, ScanReadSize read_size)
{
    return (Scanner){.position = position, .file = file, .limit = limit, .read_size = read_size};
}

void scanner_clear(Scanner *scanner)
{
    buffer_release(&scanner->window);
}

/* Gets the `size` bytes at the current position. */
static DiskError view(Scanner *scanner, size_t size, Bytes *bytes)
{
    Buffer *window = &scanner->window;
    size_t passed = MIN(scanner->position - scanner->window_position, window->size);
    size_t present = window->size - passed;
    if (present < size) {
        if (present)
            memmove(window->data, window->data + passed, present);
        window->size = present;
        scanner->window_position = scanner->position;
        passed = 0;

        size_t wanted = MIN(MAX(size, scanner->read_size), scanner->limit - scanner->position) - present;
        DISK_TRY(cached_file_read(scanner->file, scanner->position + present,
                                  (MutableBytes){buffer_reserve(window, wanted), wanted}));
        window->size += wanted;
    }
    *bytes = (Bytes){window->data + passed, size};
    return 0;
}

static DiskError read_header(Scanner *scanner)
{
    if (scanner->position > scanner->limit)
        return DISK_DAMAGED;
    size_t left = scanner->limit - scanner->position;
    Bytes bytes;
    DISK_TRY(view(scanner, MIN(left, BATCH_HEADER_BYTES), &bytes));
    BatchHeader *header = &scanner->header;
    bool is_sound =
        batch_read_header(bytes, header) == BATCH_OK && header->size <= left && has_possible_offsets(header);
    return is_sound ? 0 : DISK_DAMAGED;
}

bool scanner_next(Scanner *scanner)
{
    scanner->position += scanner->header.size;
    scanner->header.size = 0;
    if (scanner->position == scanner->limit)
        return false;
    scanner->error = read_header(scanner);
    return !scanner->error;
}

bool scanner_slip(Scanner *scanner)
{
    if (scanner->position >= scanner->limit)
        return false;
    scanner->position++;
    scanner->header.size = 0;
    scanner->error = 0;
    return true;
}

DiskError scanner_read_batch(Scanner *scanner, Bytes *batch)
{
    return view(scanner, scanner->header.size, batch);
}
