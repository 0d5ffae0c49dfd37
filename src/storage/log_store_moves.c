/* log_store_moves.c - which logs are moving between directories, and the thread that gives each a step in turn. */
#include "base/logging.h"
#include "storage/log_move.h"
#include "storage/log_store_private.h"

/* The longest that the thread sleeps while a move waits, and so the time that a new rate takes to be noticed. */
enum { RETRY_MS = 100 };

static void move_one_piece(void *store);

static TopicPartition name_of(const Log *log)
{
    return (TopicPartition){str_of(log->topic), log->partition};
}

static void schedule(LogStore *store, int64_t delay_ms)
{
    Moves *moves = &store->moves;
    if (!moves->scheduler || moves->is_scheduled || list_is_empty(&moves->queue))
        return;
    moves->is_scheduled = true;
    scheduler_after(moves->scheduler, delay_ms, move_one_piece, store);
}

void log_store_add_future(LogStore *store, Log *future)
{
    g_hash_table_insert(store->moves.futures, future->label, future);
    log_directory_add(future->directory, future);
}

static void begin_move(LogStore *store, Log *log, Log *future)
{
    log_set_moving(log, true);
    list_append(&store->moves.queue, &future->moving.in_queue);
    schedule(store, 0);
}

static void forget(LogStore *store, Log *future)
{
    list_unlink(&future->moving.in_queue);
    g_hash_table_remove(store->moves.futures, future->label);
}

/* False if it is too late: the log has taken over the files. */
static bool abandon(LogStore *store, Log *future)
{
    bool was_discarded = log_discard_future(future);
    Log *log = log_store_lookup(store, name_of(future));
    if (log)
        log_set_moving(log, false);
    forget(store, future);
    return was_discarded;
}

static Log *future_of(LogStore *store, TopicPartition name)
{
    g_autofree char *label = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(name));
    return g_hash_table_lookup(store->moves.futures, label);
}

LogDirectory *log_store_forget_moves(LogStore *store, TopicPartition name)
{
    g_autofree char *label = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(name));
    LogDirectory *chosen = g_hash_table_lookup(store->moves.choices, label);
    g_hash_table_remove(store->moves.choices, label);
    Log *future = future_of(store, name);
    if (future) {
        chosen = chosen ?: future->directory;
        abandon(store, future);
    }
    return chosen;
}

static LogDirectory *directory_named(const LogStore *store, Str path)
{
    for (guint i = 0; i < store->directories->len; i++)
        if (str_equal(path, str_of(log_store_directory(store, i)->path)))
            return log_store_directory(store, i);
    return NULL;
}

static KafkaError remember_choice(LogStore *store, TopicPartition name, LogDirectory *directory)
{
    if (!topic_name_is_legal(name.topic) || name.partition < 0)
        return KAFKA_REPLICA_NOT_AVAILABLE;
    g_autofree char *label = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(name));
    GHashTable *choices = store->moves.choices;
    if (g_hash_table_size(choices) >= MAX_DIRECTORY_CHOICES && !g_hash_table_contains(choices, label))
        return KAFKA_POLICY_VIOLATION;
    g_hash_table_insert(choices, g_steal_pointer(&label), directory);
    return KAFKA_REPLICA_NOT_AVAILABLE;
}

static KafkaError create_future(LogStore *store, Log *log, LogDirectory *directory)
{
    g_autoptr(Log) future = future_new(directory, name_of(log), NULL);
    LogConfig config = log_config(log);
    future->config = future_config(&config);
    if (log_check(future, log_create(future, log_topic_id(log)), "create"))
        return KAFKA_STORAGE_ERROR;
    LOG_INFO("Moving %s from %s to %s.", log->label, log->directory->path, directory->path);
    log_store_add_future(store, log_ref(future));
    log_directory_note_changes(directory);
    begin_move(store, log, future);
    return KAFKA_NONE;
}

KafkaError log_store_move(LogStore *store, TopicPartition name, Str path)
{
    if (name.topic.size + (size_t)g_snprintf(NULL, 0, "-%d." FUTURE_SUFFIX, name.partition) + UNIQUE_NAME_DIGITS >
        MAX_FILE_NAME_BYTES)
        return KAFKA_INVALID_TOPIC_EXCEPTION;
    LogDirectory *directory = directory_named(store, path);
    if (!directory)
        return KAFKA_LOG_DIR_NOT_FOUND;

    LOCK_SCOPE(&store->lock);
    Log *log = log_store_lookup(store, name);
    if (directory->is_offline || store->is_closed || (log && !log_is_usable(log)))
        return KAFKA_STORAGE_ERROR;
    if (!log)
        return remember_choice(store, name, directory);
    Log *future = future_of(store, name);
    if (future && future->directory == directory && log_is_usable(future))
        return KAFKA_NONE;
    if (future && abandon(store, future))
        LOG_INFO("Cancelled the move of %s.", log->label);
    return log->directory == directory ? KAFKA_NONE : create_future(store, log, directory);
}

void log_store_limit_moves(LogStore *store, int64_t bytes_per_second)
{
    throttle_set_rate(&store->moves.throttle, bytes_per_second);
}

static void resume(LogStore *store, Log *future)
{
    Log *log = log_store_lookup(store, name_of(future));
    if (!log || !log_is_usable(log) || !log_is_usable(future))
        return;
    log_move_resume(log, future);
    LOCK_SCOPE(&store->lock);
    begin_move(store, log, future);
}

void log_store_resume_moves(LogStore *store)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, store->moves.futures);
    for (void *future; g_hash_table_iter_next(&each, NULL, &future);)
        resume(store, future);
}

void log_store_start_moves(LogStore *store)
{
    if (store->directories->len > 1)
        store->moves.scheduler = scheduler_new("log-mover");
    schedule(store, 0);
}

/* Gives new references, and sends the move to the back of the queue. */
static bool take_next(LogStore *store, Log **log, Log **future)
{
    LOCK_SCOPE(&store->lock);
    ListLink *queue = &store->moves.queue;
    if (list_is_empty(queue))
        return false;
    *future = log_ref(CONTAINER_OF(queue->next, Log, moving.in_queue));
    *log = log_ref(log_store_lookup(store, name_of(*future)));
    list_unlink(&(*future)->moving.in_queue);
    list_append(queue, &(*future)->moving.in_queue);
    return true;
}

static void settle(LogStore *store, Log *log, Log *future, MoveState state)
{
    LOCK_SCOPE(&store->lock);
    if (!list_is_linked(&future->moving.in_queue))
        return;
    if (log->directory == future->directory) {
        forget(store, future);
    } else if (log_is_offline(log)) {
        list_unlink(&future->moving.in_queue); /* The copy stays, as it may be all that is left. */
    } else if (state == MOVE_FAILED || !log_is_usable(future)) {
        LOG_ERROR("Gave up moving %s to %s: %s. It stays in %s.", log->label, future->directory->path,
                  state == MOVE_FAILED ? "it has a damaged batch" : "the copy cannot be written", log->directory->path);
        abandon(store, future);
    }
}

/* If the copy took the last block, the logs that are there already would have to refuse writes. */
static bool has_room(LogStore *store, Log *future)
{
    int64_t total_bytes = 0, usable_bytes = 0;
    DiskError error = disk_space(log_disk(future), future->directory->path, &total_bytes, &usable_bytes);
    /* Some file systems report no sizes. */
    if (!error && total_bytes > 0 && usable_bytes < store->moves.reserved_bytes)
        error = ENOSPC;
    return log_check(future, error, "copy to") == KAFKA_NONE;
}

bool log_store_advance_moves(LogStore *store)
{
    Moves *moves = &store->moves;
    g_autoptr(Log) log = NULL;
    g_autoptr(Log) future = NULL;
    if (!take_next(store, &log, &future))
        return false;
    MoveState state = has_room(store, future) ? log_move_step(log, future, &moves->throttle) : MOVE_WAITS;
    bool has_moved = state == MOVE_CAUGHT_UP && log_hand_over(log, future, &moves->throttle);
    settle(store, log, future, state);
    if (!has_moved)
        return state == MOVE_GOES_ON || state == MOVE_FAILED;

    while (!log_leave_behind(log) && throttle_sleep(&moves->throttle, RETRY_MS))
        continue;
    log_store_checkpoint_truncations(store);
    LOG_INFO("Moved %s to %s.", log->label, log->directory->path);
    return true;
}

static size_t count_futures(LogStore *store)
{
    LOCK_SCOPE(&store->lock);
    return g_hash_table_size(store->moves.futures);
}

static void move_one_piece(void *context)
{
    LogStore *store = context;
    Moves *moves = &store->moves;
    int64_t delay_ms = MIN(throttle_delay_ms(&moves->throttle, 0), RETRY_MS);
    if (delay_ms == 0) {
        /* One that waits must not hold up the others. */
        moves->idle_steps = log_store_advance_moves(store) ? 0 : moves->idle_steps + 1;
        if (moves->idle_steps >= count_futures(store)) {
            moves->idle_steps = 0;
            delay_ms = RETRY_MS;
        }
    }
    LOCK_SCOPE(&store->lock);
    moves->is_scheduled = false;
    schedule(store, delay_ms);
}
