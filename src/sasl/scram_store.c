#include "sasl/scram_store.h"

#include "base/lock.h"
#include "base/logging.h"

struct ScramStore {
    Mutex lock;
    GHashTable *credentials[SCRAM_HASH_LIMIT]; /* as text, by user */
};

ScramStore *scram_store_new(void)
{
    ScramStore *store = g_new(ScramStore, 1);
    *store = (ScramStore){MUTEX_INIT(LOCK_LEAF)};
    FOR_EACH_SCRAM_HASH (hash)
        store->credentials[hash] = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, g_free);
    return store;
}

void scram_store_free(ScramStore *store)
{
    FOR_EACH_SCRAM_HASH (hash)
        g_hash_table_unref(store->credentials[hash]);
    g_free(store);
}

static const char *sound_credential(Str user, const Properties *settings, ScramHash hash)
{
    g_auto(Arena) arena = {0};
    const char *text = properties_get(settings, scram_name(hash));
    if (!text || scram_credential_parse(&arena, text, &(ScramCredential){0}))
        return text;
    LOG_LIMITED(LEVEL_WARN,
                "The %s credential of the user %.*s is malformed. Set the password again with kafka-configs",
                scram_name(hash), STR_ARGS(user));
    return NULL;
}

void scram_store_set(ScramStore *store, Str user, const Properties *settings)
{
    /* No message of SCRAM can carry such a name, and cut short it would be another user's. */
    if (memchr(user.data, '\0', user.size))
        return;
    g_autofree char *name = str_dup(user);
    FOR_EACH_SCRAM_HASH (hash) {
        const char *text = sound_credential(user, settings, hash);
        LOCK_SCOPE(&store->lock);
        if (text)
            g_hash_table_replace(store->credentials[hash], g_strdup(name), g_strdup(text));
        else
            g_hash_table_remove(store->credentials[hash], name);
    }
}

static bool find_user(void *context, Arena *arena, ScramHash hash, const char *name, ScramAccount *account)
{
    ScramStore *store = context;
    *account = (ScramAccount){.user = arena_cstr(arena, str_of(name))};
    LOCK_SCOPE(&store->lock);
    const char *text = g_hash_table_lookup(store->credentials[hash], name);
    return text && scram_credential_parse(arena, text, &account->credential);
}

ScramDirectory scram_store_directory(ScramStore *store)
{
    return (ScramDirectory){find_user, store};
}
