/* A story is played once for all its power cuts: the images are taken on the way, and examined afterwards. */
#include "tests/unit/sweep.h"

#include <stdio.h>

#include "storage/log_store_private.h"
#include "tests/unit/kafka_files.h"
#include "tests/unit/power.h"

enum { QUICK_STRIDE = 17, MAX_MOVE_PIECES = 20 };

static const struct {
    const char *name;
    Loss loss;
} LOSSES[] = {
    {"a kill", {ALL_NAMES, ALL_BYTES}},
    {"a power cut that keeps only what was synced", {NO_NAMES, NO_BYTES}},
    {"a power cut that keeps names and no bytes", {ALL_NAMES, NO_BYTES}},
    {"a power cut that keeps bytes and no names", {NO_NAMES, ALL_BYTES}},
    {"a power cut that tears files", {ALL_NAMES, HALF_THE_BYTES}},
    {"a power cut that leaves zeros", {ALL_NAMES, ZEROS}},
    {"a power cut that treats each file differently", {ALL_NAMES, ANY_DAMAGE, 1}},
    {"a power cut that treats each file and directory differently", {SOME_NAMES, ANY_DAMAGE, 2}},
};
/* So many of those follow a story in which a call has failed. */
enum { LOSSES_AFTER_FAILURE = 3 };

static const struct {
    DiskFailure failure;
    bool spares_directory;
} FAILURES[] = {
    {{ANY_DISK_CALL, .times = 1, .error = EIO}},
    {{1u << DISK_WRITE | 1u << DISK_MAKE_DIRECTORY, .times = 1, .error = ENOSPC}, true},
    {{1u << DISK_WRITE | 1u << DISK_MAKE_DIRECTORY, .times = FOR_GOOD, .error = ENOSPC}, true},
    {{1u << DISK_RENAME, .times = 1, .error = ENOSPC}},
    {{1u << DISK_OPEN, .times = 2, .error = EMFILE}, true},
    {{1u << DISK_OPEN, .times = FOR_GOOD, .error = EMFILE}, true},
};

/* Files that a story has left, and what it had promised by then. */
typedef struct {
    GBytes *image;
    Promises promises;
    bool has_lost_power;
    char *history;
} Outcome;

static struct {
    GMutex lock;
    Run *run; /* while the power is cut at each call */
    DiskFault *disk;
    const char *unsynced_ending;
    int calls, failed_calls;
    unsigned changes; /* as of the last images */
    Promises promises;
    GPtrArray *outcomes;
    GHashTable *distinct;
} state;

static guint hash_outcome(gconstpointer outcome)
{
    return g_bytes_hash(((const Outcome *)outcome)->image);
}

static gboolean outcomes_are_equal(gconstpointer first, gconstpointer second)
{
    const Outcome *a = first, *b = second;
    return a->has_lost_power == b->has_lost_power && g_bytes_equal(a->image, b->image) &&
           memcmp(&a->promises, &b->promises, sizeof a->promises) == 0;
}

static void free_outcome(void *object)
{
    Outcome *outcome = object;
    g_bytes_unref(outcome->image);
    g_free(outcome->history);
    g_free(outcome);
}

static void take_images(const Run *run, size_t loss_count, const char *moment)
{
    for (size_t i = 0; i < loss_count; i++) {
        Outcome *outcome = g_new(Outcome, 1);
        *outcome = (Outcome){power_image(LOSSES[i].loss), run->promises, i > 0,
                             g_strdup_printf("%s, then %s", moment, LOSSES[i].name)};
        if (g_hash_table_contains(state.distinct, outcome)) {
            free_outcome(outcome);
            continue;
        }
        g_hash_table_add(state.distinct, outcome);
        g_ptr_array_add(state.outcomes, outcome);
    }
}

static int cut_power_before(DiskCall call, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&state.lock);
    const Run *run = state.run;
    state.calls += run != NULL;
    if (run && (state.changes != power_count_changes() ||
                memcmp(&state.promises, &run->promises, sizeof state.promises) != 0)) {
        state.changes = power_count_changes();
        state.promises = run->promises;
        g_autofree char *moment =
            g_strdup_printf("Up to call %d, on %s", state.calls, path + strlen(unit_directory()) + 1);
        take_images(run, G_N_ELEMENTS(LOSSES), moment);
    }
    bool is_ignored = call == DISK_SYNC && state.unsynced_ending && g_str_has_suffix(path, state.unsynced_ending);
    return is_ignored ? DISK_PRETEND_SYNCED : state.disk(call, path);
}

static void prepare(const Story *story, Run *run)
{
    power_watch();
    if (story->prepare)
        story->prepare(run);
}

static void play_with_power_cuts(const Story *story)
{
    Run run = run_new(story);
    state.disk = run.fixture.options.fault;
    run.fixture.options.fault = cut_power_before;
    prepare(story, &run);
    state.run = &run;
    story->act(&run);
    state.run = NULL;
    take_images(&run, G_N_ELEMENTS(LOSSES), "The whole story");
    fixture_crash(&run.fixture);
}

/* False if the story has no such call. */
static bool play_with_failure(const Story *story, DiskFailure failure, bool spares_directory)
{
    g_autofree char *moment =
        g_strdup_printf("\"%s\" from call %d of the kinds %#x, %d times", g_strerror(failure.error),
                        failure.calls_before, failure.kinds, failure.times);
    Run run = run_new(story);
    prepare(story, &run);
    disk_fail(failure);
    story->act(&run);
    bool has_failed = disk_has_failed();
    if (spares_directory && run.fixture.store && log_store_has_offline_directory(run.fixture.store))
        ck_abort_msg("%s: a directory is offline", moment);
    fixture_crash(&run.fixture);
    take_images(&run, LOSSES_AFTER_FAILURE, moment);
    state.failed_calls += has_failed;
    return has_failed;
}

static char *find_broken_promise(const Outcome *outcome, Log *log)
{
    const Promises *promises = &outcome->promises;
    g_autofree char *fault = ledger_find_fault(&promises->now, log, outcome->has_lost_power);
    if (!fault || !promises->before.topic_id)
        return g_steal_pointer(&fault);
    g_autofree char *other = ledger_find_fault(&promises->before, log, outcome->has_lost_power);
    return other ? g_strdup_printf("%s; or, as before the cut, %s", fault, other) : NULL;
}

static char *finish_move(const Outcome *outcome, Fixture *fixture)
{
    if (!fixture->log || !fixture->log->moving.is_under_way)
        return NULL;
    const LogDirectory *origin = fixture->log->directory;
    for (int i = 0; i < MAX_MOVE_PIECES && log_store_advance_moves(fixture->store); i++)
        continue;
    return fixture->log->directory == origin ? g_strdup("the move does not end")
                                             : find_broken_promise(outcome, fixture->log);
}

static char *examine_store(const Outcome *outcome, Fixture *fixture)
{
    if (!fixture_try_load(fixture) || log_store_has_offline_directory(fixture->store))
        return !fixture->store && outcome->promises.may_have_twin ? NULL : g_strdup("the store does not open");
    fixture->log = log_store_find(fixture->store, ORDERS);
    char *fault = find_broken_promise(outcome, fixture->log) ?: finish_move(outcome, fixture);
    if (fault)
        return fault;
    if (fixture->log)
        append_numbered(fixture->log, 1, ledger_timestamp(LEDGER_OFFSETS));
    fixture_close(fixture);
    return kafka_files_find_fault_after_stop(fixture->options.directories);
}

static char *examine(const Story *story, const Outcome *outcome)
{
    g_auto(Fixture) fixture = run_new(story).fixture;
    fixture.options.max_open_files = 100;
    power_restore(outcome->image);
    g_autofree char *fault =
        kafka_files_find_fault_after_crash(fixture.options.directories) ?: examine_store(outcome, &fixture);
    if (fault)
        power_restore(outcome->image); /* for whoever looks into the failed test */
    return fault ? g_strdup_printf("%s: %s. The files are in %s", outcome->history, fault, unit_directory()) : NULL;
}

static void begin(const char *unsynced_ending)
{
    state.unsynced_ending = unsynced_ending;
    state.outcomes = g_ptr_array_new_with_free_func(free_outcome);
    state.distinct = g_hash_table_new(hash_outcome, outcomes_are_equal);
}

/* From the last, which has promised the most. */
static char *examine_all(const Story *story, int stride)
{
    g_autoptr(GPtrArray) outcomes = g_steal_pointer(&state.outcomes);
    g_clear_pointer(&state.distinct, g_hash_table_unref);
    char *fault = NULL;
    for (int i = (int)outcomes->len - 1; i >= 0 && !fault; i -= stride)
        fault = examine(story, outcomes->pdata[i]);
    return fault;
}

void sweep(const Story *story)
{
    int stride = is_full_run() ? 1 : QUICK_STRIDE;
    begin(NULL);
    play_with_power_cuts(story);
    guint cut_count = state.outcomes->len;
    g_autofree char *fault = examine_all(story, stride);
    ck_assert_msg(!fault, "%s", fault);

    begin(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FAILURES); i++) {
        DiskFailure failure = FAILURES[i].failure;
        for (failure.calls_before = (int)i % stride; play_with_failure(story, failure, FAILURES[i].spares_directory);)
            failure.calls_before += stride;
    }
    if (is_full_run())
        printf("%s: %d calls, %u distinct power cuts; %d failures, with %u distinct outcomes\n", tcase_name(),
               state.calls, cut_count, state.failed_calls, state.outcomes->len);
    fflush(stdout);
    fault = examine_all(story, is_full_run() ? 1 : 2);
    ck_assert_msg(!fault, "%s", fault);
    ck_assert(cut_count > 0 && state.failed_calls > 0);
}

char *sweep_without_syncs_of(const Story *story, const char *ending)
{
    begin(ending);
    play_with_power_cuts(story);
    return examine_all(story, 1);
}
