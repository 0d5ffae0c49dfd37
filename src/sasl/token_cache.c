#include "sasl/token_cache.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <stdlib.h>

#include "base/lock.h"
#include "base/sort.h"
#include "zk/paths.h"

typedef struct {
    char *znode;
    uint8_t hmac[SHA512_DIGEST_LENGTH];
    char *credentials[SCRAM_HASH_LIMIT]; /* derived at the first login, since most tokens never use both */
} Entry;

struct TokenCache {
    Str secret_key;
    Mutex lock;
    GHashTable *entries; /* by id */
};

static void free_entry(void *pointer)
{
    Entry *entry = pointer;
    for (size_t hash = 0; hash < SCRAM_HASH_LIMIT; hash++)
        g_free(entry->credentials[hash]);
    g_free(entry->znode);
    g_free(entry);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(text_key_hash, g_str_equal, g_free, free_entry);
}

TokenCache *token_cache_new(const char *secret_key)
{
    TokenCache *cache = g_new(TokenCache, 1);
    *cache = (TokenCache){str_copy(str_of(secret_key)), MUTEX_INIT(LOCK_LEAF), new_table()};
    return cache;
}

void token_cache_free(TokenCache *cache)
{
    g_hash_table_unref(cache->entries);
    str_free(&cache->secret_key);
    g_free(cache);
}

Bytes token_cache_hmac(const TokenCache *cache, Arena *arena, Str id)
{
    return scram_hmac(arena, SCRAM_SHA_512, (Bytes){(const uint8_t *)cache->secret_key.data, cache->secret_key.size},
                      id);
}

/* NULL unless the node holds a token. */
static Entry *new_entry(const TokenCache *cache, const ZkNode *node)
{
    g_auto(Arena) arena = {0};
    DelegationToken token;
    if (!zk_token_of(&arena, node, &token))
        return NULL;
    Entry *entry = g_new0(Entry, 1);
    entry->znode = str_dup(node->data);
    memcpy(entry->hmac, token_cache_hmac(cache, &arena, token.id).data, sizeof entry->hmac);
    return entry;
}

static void put(GHashTable *entries, const ZkNode *node, Entry *entry)
{
    const char *id = zk_path_below(node->path, ZK_TOKENS).data;
    if (entry)
        g_hash_table_insert(entries, g_strdup(id), entry);
    else
        g_hash_table_remove(entries, id);
}

void token_cache_update(TokenCache *cache, ZkNodeArray nodes)
{
    FOR_EACH (node, nodes) {
        Entry *entry = new_entry(cache, node);
        LOCK_SCOPE(&cache->lock);
        put(cache->entries, node, entry);
    }
}

void token_cache_replace(TokenCache *cache, ZkNodeArray nodes)
{
    GHashTable *entries = new_table();
    FOR_EACH (node, nodes)
        put(entries, node, new_entry(cache, node));
    LOCK_SCOPE(&cache->lock);
    g_hash_table_unref(cache->entries);
    cache->entries = entries;
}

/* A search, since the time that a hash table takes would tell something of the secrets in it. */
Str token_cache_id_of(TokenCache *cache, Arena *arena, Bytes hmac)
{
    LOCK_SCOPE(&cache->lock);
    GHashTableIter each;
    const char *id;
    const Entry *entry;
    for (g_hash_table_iter_init(&each, cache->entries); g_hash_table_iter_next(&each, (void **)&id, (void **)&entry);)
        if (hmac.size == sizeof entry->hmac && CRYPTO_memcmp(hmac.data, entry->hmac, hmac.size) == 0)
            return arena_text(arena, id);
    return (Str){0};
}

static StrArray copy_znodes(TokenCache *cache, Arena *arena)
{
    LOCK_SCOPE(&cache->lock);
    StrArray znodes;
    ARENA_ARRAY_RESERVE(arena, &znodes, g_hash_table_size(cache->entries));
    GHashTableIter each;
    const Entry *entry;
    for (g_hash_table_iter_init(&each, cache->entries); g_hash_table_iter_next(&each, NULL, (void **)&entry);)
        ARRAY_PUSH(&znodes, arena_text(arena, entry->znode));
    return znodes;
}

static int compare_ages(const void *left, const void *right)
{
    const DelegationToken *a = left, *b = right;
    return compare_numbers(a->issued_ms, b->issued_ms) ?: str_compare(a->id, b->id);
}

DelegationTokens token_cache_list(TokenCache *cache, Arena *arena)
{
    StrArray znodes = copy_znodes(cache, arena);
    DelegationTokens tokens;
    ARENA_ARRAY_RESERVE(arena, &tokens, znodes.count);
    FOR_EACH (znode, znodes)
        tokens.count += znode_decode_token(arena, *znode, &tokens.items[tokens.count], NULL);
    qsort(tokens.items, tokens.count, sizeof *tokens.items, compare_ages);
    return tokens;
}

static void remember_credential(TokenCache *cache, const char *id, ScramHash hash, const char *credential)
{
    LOCK_SCOPE(&cache->lock);
    Entry *entry = g_hash_table_lookup(cache->entries, id);
    if (entry && !entry->credentials[hash])
        entry->credentials[hash] = g_strdup(credential);
}

bool token_cache_find(TokenCache *cache, Arena *arena, const char *id, ScramHash hash, DelegationToken *token,
                      ScramCredential *credential)
{
    mutex_lock(&cache->lock);
    const Entry *entry = g_hash_table_lookup(cache->entries, id);
    Str znode = arena_text(arena, entry ? entry->znode : NULL);
    const char *derived = arena_cstr(arena, str_of(entry ? entry->credentials[hash] : NULL));
    mutex_unlock(&cache->lock);

    if (!znode.data || !znode_decode_token(arena, znode, token, NULL))
        return false;
    if (derived)
        return scram_credential_parse(arena, derived, credential);
    const char *password = scram_to_base64(arena, token_cache_hmac(cache, arena, token->id));
    *credential = scram_credential_new(arena, hash, str_of(password), SCRAM_MIN_ITERATIONS);
    remember_credential(cache, id, hash, scram_credential_format(arena, credential));
    return true;
}
