#include "storage/epochs.h"

#include <inttypes.h>

#include "storage/checkpoint.h"

void epochs_clear(Epochs *epochs)
{
    g_free(epochs->starts);
    *epochs = (Epochs){0};
}

int32_t epochs_latest(const Epochs *epochs)
{
    return epochs->count ? epochs->starts[epochs->count - 1].epoch : -1;
}

void epochs_drop_from(Epochs *epochs, int64_t end_offset)
{
    while (epochs->count && epochs->starts[epochs->count - 1].start_offset >= end_offset)
        epochs->count--;
}

void epochs_begin(Epochs *epochs, int32_t epoch, int64_t start_offset)
{
    if (epoch < 0 || (epoch == epochs_latest(epochs) && start_offset >= epochs->starts[epochs->count - 1].start_offset))
        return;
    epochs_drop_from(epochs, start_offset);
    while (epochs_latest(epochs) >= epoch)
        epochs->count--;
    epochs->starts = g_renew(EpochStart, epochs->starts, epochs->count + 1);
    epochs->starts[epochs->count++] = (EpochStart){epoch, start_offset};
}

void epochs_drop_before(Epochs *epochs, int64_t start_offset)
{
    if (!epochs->count || epochs->starts[0].start_offset > start_offset)
        return;
    size_t first_kept = 0;
    while (first_kept + 1 < epochs->count && epochs->starts[first_kept + 1].start_offset <= start_offset)
        first_kept++;
    epochs->count -= first_kept;
    memmove(epochs->starts, epochs->starts + first_kept, epochs->count * sizeof *epochs->starts);
    epochs->starts[0].start_offset = start_offset;
}

EpochEnd epochs_end_of(const Epochs *epochs, int32_t epoch, int64_t log_end)
{
    if (epoch < 0 || epoch > epochs_latest(epochs))
        return (EpochEnd){-1, -1};
    size_t next = epochs->count;
    while (next > 0 && epochs->starts[next - 1].epoch > epoch)
        next--;
    return (EpochEnd){
        .epoch = next > 0 ? epochs->starts[next - 1].epoch : epoch,
        .end_offset = next < epochs->count ? epochs->starts[next].start_offset : log_end,
    };
}

static bool read_line(void *epochs, char **fields)
{
    int64_t epoch, start_offset;
    if (!checkpoint_parse_number(fields[0], INT32_MAX, &epoch) ||
        !checkpoint_parse_number(fields[1], INT64_MAX, &start_offset))
        return false;
    epochs_begin(epochs, (int32_t)epoch, start_offset);
    return true;
}

DiskError epochs_read(Epochs *epochs, Disk *disk, const char *path)
{
    return checkpoint_read(disk, path, 2, read_line, epochs);
}

GString *epochs_format(const Epochs *epochs, int64_t log_end)
{
    GString *text = g_string_new(NULL);
    size_t count = 0;
    for (; count < epochs->count && epochs->starts[count].start_offset < log_end; count++)
        g_string_append_printf(text, "%d %" PRId64 "\n", epochs->starts[count].epoch,
                               epochs->starts[count].start_offset);
    checkpoint_add_heading(text, count);
    return text;
}
