#include "tests/unit/kafka_files.h"

#include "storage/log_identity.h"
#include "storage/segment.h"
#include "storage/snapshot_format.h"

typedef bool FileJudge(const char *name, Bytes contents);

static bool is_whole_checkpoint(Bytes contents)
{
    const char *text = (const char *)contents.data;
    if (strlen(text) != contents.size || !g_str_has_prefix(text, "0\n") || !g_str_has_suffix(text, "\n"))
        return false;
    int lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    return lines == 2 + g_ascii_strtoll(text + 2, NULL, 10);
}

static bool is_fit_after_crash(const char *name, Bytes contents)
{
    return !g_str_has_suffix(name, "-checkpoint") || is_whole_checkpoint(contents);
}

static bool has_whole_batches(Bytes rest)
{
    for (BatchHeader header; batch_read_header(rest, &header) == BATCH_OK && header.size <= rest.size &&
                             batch_checksum_matches((Bytes){rest.data, header.size});)
        rest = (Bytes){rest.data + header.size, rest.size - header.size};
    return rest.size == 0;
}

/* No entry of any index is all zeros. */
static bool has_whole_entries(Bytes contents, size_t entry_size)
{
    static const uint8_t zeros[ABORT_BYTES];
    for (size_t at = 0; at < contents.size; at += entry_size)
        if (contents.size - at < entry_size || memcmp(contents.data + at, zeros, entry_size) == 0)
            return false;
    return true;
}

static bool is_fit_after_stop(const char *name, Bytes contents)
{
    if (g_str_has_suffix(name, LOG_SUFFIX))
        return has_whole_batches(contents);
    if (g_str_has_suffix(name, OFFSET_INDEX_SUFFIX))
        return has_whole_entries(contents, OFFSET_INDEX_ENTRY_BYTES);
    if (g_str_has_suffix(name, TIME_INDEX_SUFFIX))
        return has_whole_entries(contents, TIME_INDEX_ENTRY_BYTES);
    if (g_str_has_suffix(name, ABORT_INDEX_SUFFIX))
        return has_whole_entries(contents, ABORT_BYTES);
    if (g_str_has_suffix(name, SNAPSHOT_SUFFIX))
        return !snapshot_find_damage(contents);
    if (g_str_equal(name, TOPIC_ID_FILE))
        return !uuid_is_zero(log_identity_parse_topic_id((const char *)contents.data));
    return is_fit_after_crash(name, contents) && !g_str_has_suffix(name, SWAP_SUFFIX);
}

static char *find_unfit_file(const char *directory, FileJudge *is_fit)
{
    char *fault = NULL;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; !fault && listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL), *contents = NULL;
        gsize size;
        if (g_str_has_suffix(name, "-delete"))
            continue;
        if (!g_file_get_contents(path, &contents, &size, NULL))
            fault = find_unfit_file(path, is_fit);
        else if (!is_fit(name, (Bytes){(const uint8_t *)contents, size}))
            fault = g_strdup_printf("Kafka could not use %s", path);
    }
    return fault;
}

char *kafka_files_find_fault_after_crash(const char *const *directories)
{
    char *fault = NULL;
    for (; !fault && *directories; directories++)
        fault = find_unfit_file(*directories, is_fit_after_crash);
    return fault;
}

char *kafka_files_find_fault_after_stop(const char *const *directories)
{
    char *fault = NULL;
    for (int copies = 0; !fault && *directories; directories++) {
        g_autofree char *log = g_build_filename(*directories, "orders-0", NULL);
        copies += g_file_test(log, G_FILE_TEST_EXISTS);
        fault =
            copies > 1 ? g_strdup("Kafka would find the log twice") : find_unfit_file(*directories, is_fit_after_stop);
    }
    return fault;
}
