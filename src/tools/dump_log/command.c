/* command.c - kafka-dump-log: its flags, and which reader a file gets. */
#include "tools/command.h"

#include "base/error.h"
#include "storage/segment.h"
#include "tools/dump_log/dump.h"
#include "tools/json_output.h"

static const Option dump_options[] = {
    {"files", "file,...", "Required. Files that end in .log, .index, .timeindex, .txnindex or .snapshot.",
     .takes_several = true},
    {"deep-iteration", NULL, "Show each record of a log, and not only each batch."},
    {"print-data-log", NULL, "Show keys and values too. Any decoder implies this."},
    {"skip-record-metadata", NULL, "Show nothing of a record but its key and value."},
    {"max-bytes", "bytes", "Read only the batches in this much of each log."},
    {"offsets-decoder", NULL, "Decode the records of __consumer_offsets."},
    {"transaction-log-decoder", NULL, "Decode the records of __transaction_state."},
    {"key-decoder-class", "class",
     "org.apache.kafka.tools.api.StringDecoder (the default), IntegerDecoder or LongDecoder.",
     .may_omit_argument = true},
    {"value-decoder-class", "class", "The same, for values.", .may_omit_argument = true},
    {"verify-index-only", NULL, "Check an index against its log, and do not show it."},
    {"index-sanity-check", NULL, "Check only an index's size and order."},
    {"max-message-size", "bytes", "Not needed: batches of any size are read."},
    {"cluster-metadata-decoder", NULL, "Refused: it is for KRaft."},
    {"remote-log-metadata-decoder", NULL, "Refused: it is for tiered storage."},
    JSON_OPTION,
    {0},
};

static const struct {
    const char *suffix;
    Dumper *dumper;
    bool needs_base_offset;
} kinds[] = {
    {LOG_SUFFIX, dump_log, true},
    {OFFSET_INDEX_SUFFIX, dump_offset_index, true},
    {TIME_INDEX_SUFFIX, dump_time_index, true},
    {ABORT_INDEX_SUFFIX, dump_abort_index},
    {SNAPSHOT_SUFFIX, dump_snapshot},
};

static bool read_base_offset(DumpedFile *file, GError **error)
{
    g_autofree char *name = g_path_get_basename(file->path);
    name[strcspn(name, ".")] = '\0';
    return g_ascii_string_to_signed(name, 10, 0, INT64_MAX, &file->base_offset, NULL) ||
           fail(error, ERROR_CONFIG, CAUSE("The name of %s does not start with its base offset", file->path),
                REMEDY("Give a copy the name that it had, such as 00000000000000000000.log."));
}

static bool dump_file(Dump *dump, const char *path, GError **error)
{
    if (dump->report.is_json) {
        report_begin_row(&dump->report, "file", "");
        report_text(&dump->report, "path", str_of(path));
        report_end_row(&dump->report);
    } else {
        printf("Dumping %s\n", path);
    }
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_str_has_suffix(path, kinds[i].suffix))
            continue;
        DumpedFile file = {path, arena_cstr(&arena, (Str){path, strlen(path) - strlen(kinds[i].suffix)}),
                           .arena = &arena};
        return (!kinds[i].needs_base_offset || read_base_offset(&file, error)) && kinds[i].dumper(dump, &file, error);
    }
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_CONFIG, CAUSE("%s is a folder", path),
                    REMEDY("Name files in it: --files %s/*.log", path));
    fflush(stdout);
    fprintf(stderr, "Ignoring unknown file %s\n", path);
    return true;
}

/* One bad file does not hide the others. */
static bool dump_files(Dump *dump, const char *list)
{
    bool succeeded = true;
    g_auto(GStrv) paths = g_strsplit(list, ",", -1);
    for (char **path = paths; *path; path++) {
        g_autoptr(GError) error = NULL;
        if (*g_strstrip(*path))
            succeeded &= dump_file(dump, *path, &error);
        if (error) {
            fflush(stdout);
            fprintf(stderr, "%s\n", error->message);
        }
    }
    return succeeded;
}

static bool choose_decoder(Dump *dump, const Options *options, GError **error)
{
    if (options_has(options, "cluster-metadata-decoder") || options_has(options, "remote-log-metadata-decoder"))
        return fail(error, ERROR_CONFIG, CAUSE("The logs of KRaft and of tiered storage cannot be decoded"),
                    REMEDY("This broker runs with ZooKeeper, where zookeeper-shell.sh shows the metadata."));
    Decoder *decoder = &dump->decoder;
    const char *key_class = options_get(options, "key-decoder-class");
    const char *value_class = options_get(options, "value-decoder-class");
    decoder->kind = options_has(options, "offsets-decoder")           ? DECODE_OFFSETS
                    : options_has(options, "transaction-log-decoder") ? DECODE_TRANSACTIONS
                                                                      : DECODE_PLAIN;
    dump->shows_data =
        options_has(options, "print-data-log") || decoder->kind != DECODE_PLAIN || key_class || value_class;
    dump->shows_records = dump->shows_data || options_has(options, "deep-iteration");
    return decoder_find_width(key_class, &decoder->key_width, error) &&
           decoder_find_width(value_class, &decoder->value_width, error);
}

static bool run_dump_log(const Options *options, GError **error)
{
    Dump dump = {
        .report.is_json = options_has(options, "json"),
        .skips_record_metadata = options_has(options, "skip-record-metadata"),
        .only_verifies_indexes = options_has(options, "verify-index-only"),
        .only_checks_sanity = options_has(options, "index-sanity-check"),
        .max_bytes = -1,
    };
    if (!options_require(options, "files", error) || !choose_decoder(&dump, options, error) ||
        !options_get_number(options, "max-bytes", 0, INT64_MAX, &dump.max_bytes, error))
        return false;
    bool succeeded = true;
    for (const char *const *list = options_all(options, "files"); *list; list++)
        succeeded &= dump_files(&dump, *list);
    report_finish(&dump.report);
    return succeeded;
}

const Command dump_log_command = {
    "dump-log",
    "Shows and checks the files of a partition's folder.",
    dump_options,
    run_dump_log,
    .examples = "--files /tmp/kafka-logs/orders-0/00000000000000000000.log --print-data-log\n"
                "--files /tmp/kafka-logs/__consumer_offsets-7/00000000000000000000.log --offsets-decoder",
};
