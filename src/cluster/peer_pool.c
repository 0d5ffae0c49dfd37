#include "cluster/peer_pool.h"

#include "base/error.h"
#include "base/lock.h"
#include "client/client.h"

enum { LINES_PER_BROKER = 8 };

typedef struct {
    PeerPool *pool;
    int32_t broker_id;
    bool is_busy;
    Client *client; /* belongs to the thread that made the line busy */
    MetadataWatch watch;
} Line;

struct PeerPool {
    MetadataCache *cache;
    char *listener, *client_id;
    const struct ClientSecurity *security;

    Mutex lock;
    Condition line_freed;
    GPtrArray *lines;
    bool is_shut_down;
};

static void line_free(void *object)
{
    Line *line = object;
    client_free(line->client);
    g_free(line);
}

PeerPool *peer_pool_new(MetadataCache *cache, const char *listener, const struct ClientSecurity *security,
                        const char *client_id)
{
    PeerPool *pool = g_new(PeerPool, 1);
    *pool = (PeerPool){.cache = cache,
                       .listener = g_strdup(listener),
                       .client_id = g_strdup(client_id),
                       .security = security,
                       .lock = MUTEX_INIT(LOCK_LEAF),
                       .line_freed = CONDITION_INIT,
                       .lines = g_ptr_array_new_with_free_func(line_free)};
    return pool;
}

void peer_pool_free(PeerPool *pool)
{
    g_ptr_array_unref(pool->lines);
    g_free(pool->listener);
    g_free(pool->client_id);
    g_free(pool);
}

void peer_pool_shut_down(PeerPool *pool)
{
    LOCK_SCOPE(&pool->lock);
    pool->is_shut_down = true;
    condition_broadcast(&pool->line_freed);
    for (guint i = 0; i < pool->lines->len; i++)
        client_shut_down(((Line *)pool->lines->pdata[i])->client);
}

static bool broker_has_left(void *context)
{
    const Line *line = context;
    g_autoptr(Metadata) metadata = metadata_cache_get(line->pool->cache);
    return !metadata_broker(metadata, line->broker_id);
}

static Line *add_line(PeerPool *pool, int32_t broker_id, GError **error)
{
    g_autofree Line *line = g_new(Line, 1);
    ClientOptions options = {
        .client_id = pool->client_id, .security = pool->security, .should_give_up = broker_has_left, .context = line};
    *line = (Line){pool, broker_id, .client = client_new(&options, error)};
    if (!line->client)
        return NULL;
    g_ptr_array_add(pool->lines, line);
    return g_steal_pointer(&line);
}

static Line *find_free_line(const PeerPool *pool, int32_t broker_id, int *busy_count)
{
    *busy_count = 0;
    for (guint i = 0; i < pool->lines->len; i++) {
        Line *line = pool->lines->pdata[i];
        if (line->broker_id == broker_id && !line->is_busy)
            return line;
        *busy_count += line->broker_id == broker_id;
    }
    return NULL;
}

static Line *take_line(PeerPool *pool, const PeerCall *call, GError **error)
{
    LOCK_SCOPE(&pool->lock);
    while (!pool->is_shut_down) {
        int busy_count;
        Line *line = find_free_line(pool, call->broker_id, &busy_count);
        if (!line && busy_count < LINES_PER_BROKER && !(line = add_line(pool, call->broker_id, error)))
            return NULL;
        if (line) {
            line->is_busy = true;
            return line;
        }
        if (!condition_wait(&pool->line_freed, &pool->lock, call->deadline_ms)) {
            fail(error, ERROR_NETWORK, CAUSE("Broker %d has not answered earlier requests", call->broker_id),
                 NO_REMEDY);
            return NULL;
        }
    }
    fail(error, ERROR_CANCELLED, CAUSE("The broker is stopping"), NO_REMEDY);
    return NULL;
}

static void free_line(Line *line)
{
    LOCK_SCOPE(&line->pool->lock);
    line->is_busy = false;
    condition_broadcast(&line->pool->line_freed);
}

static bool aim(const Line *line, GError **error)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(line->pool->cache);
    const Endpoint *endpoint = metadata_endpoint(metadata, line->broker_id, line->pool->listener);
    if (!endpoint)
        return fail(error, ERROR_NETWORK,
                    CAUSE("Broker %d is not known to have the listener %s", line->broker_id, line->pool->listener),
                    NO_REMEDY);
    client_set_address(line->client, endpoint->host, endpoint->port);
    return true;
}

static void *attempt(Client *client, const PeerCall *call, Arena *arena, GError **error)
{
    const ApiSchema *api = api_schema(call->api_key);
    int16_t version = client_negotiate(client, call->api_key, api->last_version, call->deadline_ms, error);
    if (version < 0)
        return NULL;
    if (version < call->lowest_version) {
        fail(error, ERROR_CONFIG,
             CAUSE("%s serves %s only up to version %d", client_address(client), api->name, version), NO_REMEDY);
        return NULL;
    }
    void *response = client_call(client, call->api_key, version, call->request, call->deadline_ms, arena, error);
    if (response)
        client_keep_answer(client, arena);
    return response;
}

void *peer_pool_call(PeerPool *pool, const PeerCall *call, Arena *arena, GError **error)
{
    Line *line = take_line(pool, call, error);
    if (!line)
        return NULL;
    metadata_cache_watch(pool->cache, &line->watch, client_wakeup(line->client));
    void *response = aim(line, error) ? attempt(line->client, call, arena, error) : NULL;
    metadata_cache_unwatch(pool->cache, &line->watch);
    free_line(line);
    return response;
}
