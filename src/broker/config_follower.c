#include "broker/config_follower.h"

#include "base/lock.h"
#include "base/logging.h"
#include "config/stored_passwords.h"
#include "zk/configs.h"
#include "zk/notices.h"
#include "zk/paths.h"

enum { RETRY_PAUSE_MS = 5000 };

struct ConfigFollower {
    Zk zk;
    char *broker_name;
    DynamicConfig *dynamic;
    ZkNoticeQueue queue;
    int64_t loaded_ms;

    Scheduler *scheduler;
    ConfigReaders readers;
    ZkWatcher *watcher;
    atomic_bool may_have_missed_notices;

    Mutex lock;
    Condition round_ended;
    int64_t rounds_begun, rounds_ended; /* of reading the notices */
};

ConfigFollower *config_follower_new(ZkSession *session, int32_t broker_id, DynamicConfig *dynamic)
{
    ConfigFollower *follower = g_new(ConfigFollower, 1);
    *follower = (ConfigFollower){zk_of(session),      g_strdup_printf("%d", broker_id), dynamic,
                                 {ZK_CONFIG_CHANGES}, .lock = MUTEX_INIT(LOCK_LEAF),    .round_ended = CONDITION_INIT};
    return follower;
}

void config_follower_free(ConfigFollower *follower)
{
    if (follower->watcher)
        zk_watcher_stop(follower->watcher);
    g_free(follower->broker_name);
    g_free(follower);
}

static void note_unreadable(void *context G_GNUC_UNUSED, const char *name, const char *cause)
{
    LOG_LIMITED(LEVEL_ERROR, "%s, set in ZooKeeper, is not applied: %s", name, cause);
}

static void set_layer(ConfigFollower *follower, DynamicLayer layer, const Properties *stored)
{
    g_auto(Arena) arena = {0};
    const Properties *file = dynamic_config_layers(follower->dynamic, &arena).file->written;
    g_autoptr(Properties) decoded = stored_passwords_decode(file, stored, note_unreadable, NULL);
    dynamic_config_set(follower->dynamic, layer, decoded);
}

static ZkStatus renew_passwords(ConfigFollower *follower)
{
    g_auto(Arena) arena = {0};
    const Properties *file = dynamic_config_layers(follower->dynamic, &arena).file->written;
    if (!properties_find(file, PASSWORD_ENCODER_OLD_SECRET))
        return ZK_OK;
    ZkEntity entity = {ZK_ENTITY_BROKERS, follower->broker_name};
    ZkStatus status;
    do {
        Properties *stored;
        int32_t version;
        status = zk_read_config(follower->zk, &arena, entity, &stored, &version);
        if (status != ZK_OK || stored_passwords_renew(file, stored) == 0)
            return status;
        status = zk_change_config_at(follower->zk, entity, stored, version);
    } while (status == ZK_BAD_VERSION);
    if (status == ZK_OK)
        LOG_INFO("The passwords in ZooKeeper have the new secret, so " PASSWORD_ENCODER_OLD_SECRET " can be removed");
    return status;
}

static ZkStatus read_broker_layers(ConfigFollower *follower)
{
    g_auto(Arena) arena = {0};
    Str names[] = {
        [DYNAMIC_THIS_BROKER] = str_of(follower->broker_name),
        [DYNAMIC_ALL_BROKERS] = STR(ZK_DEFAULT_ENTITY),
    };
    ZkEntityConfigs layers;
    ZkStatus status =
        zk_read_configs(follower->zk, &arena, ZK_ENTITY_BROKERS, (StrArray){names, G_N_ELEMENTS(names)}, &layers);
    for (size_t layer = 0; layer < layers.count; layer++) {
        if (layers.items[layer].config)
            set_layer(follower, (DynamicLayer)layer, layers.items[layer].config);
        else
            dynamic_config_make_safe(follower->dynamic, (DynamicLayer)layer);
    }
    return status;
}

bool config_follower_load(ConfigFollower *follower, GError **error)
{
    follower->loaded_ms = monotonic_ms();
    return zk_check(renew_passwords(follower), "renew the passwords under", ZK_CONFIG "/" ZK_ENTITY_BROKERS, error) &&
           zk_check(zk_notices_skip(follower->zk, &follower->queue), "read", ZK_CONFIG_CHANGES, error) &&
           zk_check(read_broker_layers(follower), "read", ZK_CONFIG "/" ZK_ENTITY_BROKERS, error);
}

static ZkStatus reload_everything(ConfigFollower *follower)
{
    ZkStatus status = read_broker_layers(follower);
    if (status != ZK_OK)
        return status;
    follower->readers.reconfigure(follower->readers.context);
    return replicas_reload_all_configs(follower->readers.replicas);
}

static bool concerns_this_broker(const ConfigFollower *follower, ZkEntity entity)
{
    return g_str_equal(entity.type, ZK_ENTITY_BROKERS) &&
           (g_str_equal(entity.name, follower->broker_name) || g_str_equal(entity.name, ZK_DEFAULT_ENTITY));
}

static ZkStatus apply_notices(ConfigFollower *follower, Arena *arena, StrArray notices)
{
    bool changes_defaults = false;
    StrArray topics;
    ARENA_ARRAY_RESERVE(arena, &topics, notices.count);
    FOR_EACH (notice, notices) {
        g_autoptr(GError) error = NULL;
        ZkEntity entity;
        if (!znode_decode_config_change(arena, *notice, &entity, &error)) {
            LOG_LIMITED(LEVEL_WARN, "Skipping a malformed notice under " ZK_CONFIG_CHANGES ": %s", error->message);
            continue;
        }
        ZkStatus status = ZK_OK;
        if (concerns_this_broker(follower, entity))
            changes_defaults = true;
        else if (g_str_equal(entity.type, ZK_ENTITY_TOPICS) && topic_name_is_legal(str_of(entity.name)))
            ARRAY_PUSH(&topics, str_of(entity.name));
        else if (zk_entity_has_quotas(entity))
            status = entity_follower_load(follower->readers.entities, entity);
        else
            continue;
        if (status != ZK_OK)
            return status;
        LOG_LIMITED(LEVEL_INFO, "Applying the changed settings of %s/%s", entity.type, entity.name);
    }
    if (changes_defaults)
        return reload_everything(follower);
    return topics.count > 0 ? replicas_reload_configs(follower->readers.replicas, topics) : ZK_OK;
}

static ZkStatus catch_up(ConfigFollower *follower)
{
    Zk watching = zk_watching(follower->zk, follower->watcher);
    if (atomic_exchange(&follower->may_have_missed_notices, false)) {
        ZkStatus status = zk_notices_skip(watching, &follower->queue);
        if (status == ZK_OK)
            status = entity_follower_load_all(follower->readers.entities);
        return status == ZK_OK ? reload_everything(follower) : status;
    }
    g_auto(Arena) arena = {0};
    StrArray notices;
    ZkStatus status = zk_notices_take(watching, &arena, &follower->queue, &notices);
    return status == ZK_OK ? apply_notices(follower, &arena, notices) : status;
}

static void count_round(ConfigFollower *follower, int64_t *rounds)
{
    LOCK_SCOPE(&follower->lock);
    ++*rounds;
    condition_broadcast(&follower->round_ended);
}

static void follow(void *context)
{
    ConfigFollower *follower = context;
    count_round(follower, &follower->rounds_begun);
    ZkStatus status = catch_up(follower);
    count_round(follower, &follower->rounds_ended);
    if (status == ZK_OK || status == ZK_CANCELLED)
        return;
    LOG_LIMITED(LEVEL_WARN, "Cannot read the changes to settings yet: %s", zk_status_text(status));
    follower->may_have_missed_notices = true;
    scheduler_after(follower->scheduler, RETRY_PAUSE_MS, follow, follower);
}

/* What one purge fails to delete, the next one does. */
static void purge(void *context)
{
    ConfigFollower *follower = context;
    zk_notices_purge(follower->zk, &follower->queue, wall_ms() - ZK_NOTICE_LIFETIME_MS);
}

static void on_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    ConfigFollower *follower = context;
    if (kind == ZK_EVENT_EXPIRED)
        return;
    if (kind != ZK_EVENT_CHILDREN)
        follower->may_have_missed_notices = true;
    scheduler_after(follower->scheduler, 0, follow, follower);
}

void config_follower_start(ConfigFollower *follower, Scheduler *scheduler, ConfigReaders readers)
{
    follower->scheduler = scheduler;
    follower->readers = readers;
    /* During a long recovery, a notice can come and be purged. */
    follower->may_have_missed_notices = monotonic_ms() - follower->loaded_ms > ZK_NOTICE_LIFETIME_MS / 2;
    follower->watcher = zk_watcher_new(follower->zk.session, on_event, follower);
    scheduler_after(scheduler, 0, follow, follower);
    scheduler_every(scheduler, ZK_NOTICE_LIFETIME_MS / 3, ZK_NOTICE_LIFETIME_MS / 3, purge, follower);
}

void config_follower_await(void *context, int64_t deadline_ms)
{
    ConfigFollower *follower = context;
    mutex_lock(&follower->lock);
    int64_t awaited = follower->rounds_begun + 1;
    mutex_unlock(&follower->lock);
    /* The first round is scheduled by the start. */
    if (awaited > 1)
        scheduler_after(follower->scheduler, 0, follow, follower);

    LOCK_SCOPE(&follower->lock);
    while (follower->rounds_ended < awaited && condition_wait(&follower->round_ended, &follower->lock, deadline_ms))
        continue;
}
