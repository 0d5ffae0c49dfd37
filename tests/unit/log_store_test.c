/* Log directories: their locks, identities and markers, and many logs at once. */
#include <glib/gstdio.h>

#include "base/error.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static Log *create(Fixture *fixture, int32_t partition)
{
    Log *log = NULL;
    TopicPartition name = {STR("orders"), partition};
    ck_assert_int_eq(log_store_create(fixture->store, name, (Uuid){{7}}, &fixture->config, &log), KAFKA_NONE);
    return log;
}

static void assert_open_fails(const Fixture *fixture, const char *cause)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(log_store_open(&fixture->options, &error));
    ck_assert_msg(strstr(error->message, cause), "the message was: %s", error->message);
}

static void use_two_directories(Fixture *fixture)
{
    static char second[PATH_MAX];
    static const char *directories[3];
    g_snprintf(second, sizeof second, "%s/second", unit_directory());
    directories[0] = fixture->options.directories[0];
    directories[1] = second;
    fixture->options.directories = directories;
}

TEST(log_store, a_directory_serves_one_broker_at_a_time)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    assert_open_fails(&fixture, "is locked");
}

TEST(log_store, a_directory_keeps_its_broker_and_cluster)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    ck_assert(log_store_write_identity(fixture.store, (LogStoreIdentity){3, "q3Zt-_"}, NULL));
    fixture_close(&fixture);
    g_autofree char *text = read_text(data_path("meta.properties"));
    ck_assert_str_eq(text, "version=0\nbroker.id=3\ncluster.id=q3Zt-_\n");

    fixture_open(&fixture);
    ck_assert_int_eq(log_store_identity(fixture.store).broker_id, 3);
    ck_assert(log_store_check_identity(fixture.store, (LogStoreIdentity){-1, "q3Zt-_"}, NULL));
    ck_assert(!log_store_write_identity(fixture.store, (LogStoreIdentity){4, "q3Zt-_"}, NULL));
    ck_assert(!log_store_write_identity(fixture.store, (LogStoreIdentity){3, "other"}, NULL));
    fixture_close(&fixture);
    write_text(data_path("meta.properties"), "version=1\nnode.id=3\n");
    assert_open_fails(&fixture, "KRaft");
}

TEST(log_store, the_clean_marker_is_there_only_while_the_store_is_closed)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    fixture_close(&fixture);
    ck_assert(exists(data_path(".kafka_cleanshutdown")));
    fixture_open(&fixture);
    ck_assert(!exists(data_path(".kafka_cleanshutdown")));
}

static LogConfig config_of(void *config, const char *topic G_GNUC_UNUSED)
{
    return *(LogConfig *)config;
}

TEST(log_store, a_cancelled_recovery_does_not_pass_for_a_clean_stop)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 0);
    fixture_crash(&fixture);

    g_autoptr(GError) error = NULL;
    atomic_bool cancelled = true;
    fixture.store = log_store_open(&fixture.options, NULL);
    ck_assert(!log_store_load(fixture.store, config_of, &fixture.config, &cancelled, &error));
    ck_assert_int_eq(error->code, ERROR_CANCELLED);
    fixture_close(&fixture);
    ck_assert(!exists(data_path(".kafka_cleanshutdown")));
    fixture_open(&fixture);
    ck_assert_int_eq(log_offsets(fixture.log).end, 20);
}

TEST(log_store, a_deleted_log_leaves_nothing_to_its_namesake)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 0);
    log_advance_start(fixture.log, 5);
    fixture_close(&fixture);
    fixture_open(&fixture);
    ck_assert_int_eq(log_store_delete(fixture.store, ORDERS), KAFKA_NONE);
    log_store_checkpoint_truncations(fixture.store);
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_STORAGE_ERROR);

    log_unref(fixture.log);
    fixture.log = create(&fixture, 0);
    append_numbered(fixture.log, 2, 0);
    fixture_crash(&fixture);
    fixture_open(&fixture);
    ck_assert_int_eq(log_offsets(fixture.log).start, 0);
    ck_assert_int_eq(log_offsets(fixture.log).end, 2);
}

TEST(log_store, the_longest_name_can_be_created_and_deleted_and_an_illegal_one_is_refused)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    g_autofree char *longest = g_strnfill(MAX_TOPIC_NAME_LENGTH, 't');
    TopicPartition name = {str_of(longest), 99999}, illegal = {STR("../up"), 0};
    g_autoptr(Log) log = NULL;
    ck_assert_int_eq(log_store_create(fixture.store, illegal, (Uuid){0}, &fixture.config, &log),
                     KAFKA_INVALID_TOPIC_EXCEPTION);
    ck_assert_int_eq(log_store_create(fixture.store, name, (Uuid){0}, &fixture.config, &log), KAFKA_NONE);
    ck_assert_int_eq(log_store_delete(fixture.store, name), KAFKA_NONE);
    ck_assert(!log_store_has_offline_directory(fixture.store));
}

static void note_failure(void *directories_left, const char *path G_GNUC_UNUSED, size_t left)
{
    *(atomic_int *)directories_left = (int)left;
}

TEST(log_store, a_failed_directory_is_reported_and_the_other_goes_on)
{
    atomic_int directories_left = -1;
    g_auto(Fixture) fixture = fixture_new();
    use_two_directories(&fixture);
    fixture_open(&fixture);
    log_store_start(fixture.store, note_failure, &directories_left);
    g_autoptr(Log) other = create(&fixture, 1);
    ck_assert(!exists(data_path("orders-1")));

    disk_fail((DiskFailure){ANY_DISK_CALL, .times = FOR_GOOD, .error = EIO, .path_part = "/second"});
    ck_assert_int_eq(log_flush(other), KAFKA_STORAGE_ERROR);
    WAIT_UNTIL(atomic_load(&directories_left) == 1);
    append_numbered(fixture.log, 20, 0);
    log_unref(create(&fixture, 2));
    ck_assert(exists(data_path("orders-2")));
}

TEST(log_store, a_partition_in_two_directories_stops_the_start)
{
    g_auto(Fixture) fixture = fixture_new();
    use_two_directories(&fixture);
    fixture_open(&fixture);
    fixture_close(&fixture);
    ck_assert_int_eq(g_mkdir(data_path("../second/orders-0"), 0777), 0);
    assert_open_fails(&fixture, "orders-0 is in both");
}

static guint count_descriptors(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(descriptors))
        count++;
    return count;
}

TEST(log_store, many_logs_share_few_descriptors_and_few_syncs)
{
    enum { MAX_OPEN_FILES = 50, MAX_SYNCS = 25 };
    int32_t log_count = is_full_run() ? 10000 : 300;
    guint descriptors = count_descriptors();
    g_auto(Fixture) fixture = fixture_new();
    fixture.options.max_open_files = MAX_OPEN_FILES;
    for (int run = 1; run <= 2; run++) {
        int syncs = disk_call_count(DISK_SYNC);
        fixture_open(&fixture);
        for (int32_t partition = 0; partition < log_count; partition++) {
            g_autoptr(Log) log = create(&fixture, partition);
            append_numbered(log, 1, 0);
            ck_assert_int_eq(log_offsets(log).end, run);
        }
        ck_assert_uint_le(count_descriptors(), descriptors + MAX_OPEN_FILES + 1);
        fixture_close(&fixture);
        ck_assert_int_le(disk_call_count(DISK_SYNC) - syncs, MAX_SYNCS);
    }
}
