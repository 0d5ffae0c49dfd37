#include "tls/listeners.h"

#include <sys/stat.h>

#include "base/lock.h"
#include "base/logging.h"
#include "tls/renewal.h"

typedef struct {
    uint8_t bytes[32];
} Fingerprint;

typedef struct {
    TlsContext *context;
    bool is_configured;
    Fingerprint fingerprint;
} Entry;

struct TlsListeners {
    Mutex lock;
    GHashTable *entries; /* by key_of() */
};

typedef struct {
    const Endpoint *endpoint;
    Fingerprint fingerprint;
    TlsSetup *setup;
} Change;

typedef ARRAY_OF(Change) Changes;

static void free_entry(void *object)
{
    Entry *entry = object;
    tls_context_unref(entry->context);
    g_free(entry);
}

TlsListeners *tls_listeners_new(void)
{
    TlsListeners *listeners = g_new(TlsListeners, 1);
    *listeners =
        (TlsListeners){MUTEX_INIT(LOCK_LEAF), g_hash_table_new_full(text_key_hash, g_str_equal, g_free, free_entry)};
    return listeners;
}

void tls_listeners_free(TlsListeners *listeners)
{
    g_hash_table_unref(listeners->entries);
    g_free(listeners);
}

static bool uses_tls(const Endpoint *endpoint)
{
    return endpoint && security_protocol_has_tls(endpoint->protocol);
}

/* With and without SASL, the same settings ask different things of a client, so the two never share a context. */
static char *key_of(const Endpoint *endpoint)
{
    return g_strdup_printf("%d %s", endpoint->protocol, endpoint->listener);
}

/* Under the lock. */
static Entry *find_entry(const TlsListeners *listeners, const Endpoint *endpoint)
{
    g_autofree char *key = key_of(endpoint);
    return g_hash_table_lookup(listeners->entries, key);
}

TlsContext *tls_listeners_context(TlsListeners *listeners, const Endpoint *endpoint)
{
    if (!uses_tls(endpoint))
        return NULL;
    LOCK_SCOPE(&listeners->lock);
    Entry *entry = find_entry(listeners, endpoint);
    if (!entry) {
        entry = g_memdup2(&(Entry){tls_context_new()}, sizeof *entry);
        g_hash_table_insert(listeners->entries, key_of(endpoint), entry);
    }
    return entry->context;
}

/* A copy, which is empty for a listener that is not known. */
static Entry look_up(TlsListeners *listeners, const Endpoint *endpoint)
{
    LOCK_SCOPE(&listeners->lock);
    const Entry *entry = find_entry(listeners, endpoint);
    return entry ? *entry : (Entry){0};
}

static Fingerprint fingerprint_of(const ScopedSettings *settings, const Properties *dynamic)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (setting, all_settings) {
        const Property *line =
            setting->name && g_str_has_prefix(setting->name, "ssl.") ? scoped_find(settings, setting->name) : NULL;
        if (!line)
            continue;
        struct stat file = {0};
        if (g_str_has_suffix(setting->name, ".location") && properties_get(dynamic, line->name))
            stat(line->value, &file);
        int64_t version[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
        g_checksum_update(checksum, (const guchar *)version, sizeof version);
        g_checksum_update(checksum, (const guchar *)line->name, (gssize)strlen(line->name) + 1);
        g_checksum_update(checksum, (const guchar *)line->value, (gssize)strlen(line->value) + 1);
    }
    Fingerprint fingerprint;
    g_checksum_get_digest(checksum, fingerprint.bytes, &(gsize){sizeof fingerprint.bytes});
    return fingerprint;
}

static TlsUse use_of(const BrokerConfig *config, const Endpoint *endpoint)
{
    return (TlsUse){
        .accepts = true,
        .connects = g_str_equal(endpoint->listener, config->inter_broker_listener_name) ||
                    g_strcmp0(endpoint->listener, config->control_plane_listener_name) == 0,
        .is_under_sasl = endpoint->protocol == SECURITY_SASL_SSL,
    };
}

static bool prepare(TlsListeners *listeners, const BrokerConfig *config, const Properties *dynamic, Arena *arena,
                    Changes *changes, GError **error)
{
    ARENA_ARRAY_RESERVE(arena, changes, config->listeners.count);
    FOR_EACH (endpoint, config->listeners) {
        if (!uses_tls(endpoint))
            continue;
        ScopedSettings settings = {{config->written}, endpoint->listener};
        Entry entry = look_up(listeners, endpoint);
        Change change = {endpoint, fingerprint_of(&settings, dynamic)};
        if (entry.is_configured && memcmp(&entry.fingerprint, &change.fingerprint, sizeof(Fingerprint)) == 0)
            continue;
        if (!(change.setup = tls_setup_new(&settings, use_of(config, endpoint), error)))
            return false;
        arena_defer(arena, (GDestroyNotify)tls_setup_unref, change.setup);
        g_autoptr(TlsSetup) current = entry.is_configured ? tls_context_get(entry.context) : NULL;
        if (!tls_check_renewal(current, change.setup, &settings, error))
            return false;
        ARRAY_PUSH(changes, change);
    }
    return true;
}

bool tls_listeners_check(TlsListeners *listeners, const BrokerConfig *config, const Properties *dynamic, GError **error)
{
    g_auto(Arena) arena = {0};
    return prepare(listeners, config, dynamic, &arena, &(Changes){0}, error);
}

/* A listener that is closed and opened again may come back with any certificate. */
static void note_what_is_configured(TlsListeners *listeners, const BrokerConfig *config, Changes changes)
{
    LOCK_SCOPE(&listeners->lock);
    FOR_EACH (change, changes)
        find_entry(listeners, change->endpoint)->fingerprint = change->fingerprint;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, listeners->entries);
    for (void *entry; g_hash_table_iter_next(&iterator, NULL, &entry);)
        ((Entry *)entry)->is_configured = false;
    FOR_EACH (endpoint, config->listeners)
        if (uses_tls(endpoint))
            find_entry(listeners, endpoint)->is_configured = true;
}

bool tls_listeners_apply(TlsListeners *listeners, const BrokerConfig *config, const Properties *dynamic, GError **error)
{
    g_auto(Arena) arena = {0};
    Changes changes;
    if (!prepare(listeners, config, dynamic, &arena, &changes, error))
        return false;
    FOR_EACH (change, changes) {
        tls_context_set(tls_listeners_context(listeners, change->endpoint), change->setup);
        LOG_INFO("Loaded the TLS settings and stores of the listener %s", change->endpoint->listener);
    }
    note_what_is_configured(listeners, config, changes);
    return true;
}
