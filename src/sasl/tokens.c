#include "sasl/tokens.h"

#include "base/logging.h"
#include "base/scheduler.h"
#include "base/uuid.h"
#include "zk/notice_follower.h"
#include "zk/writes.h"

struct Tokens {
    ZkSession *session;
    TokenCache *cache;
    Scheduler *scheduler;
    NoticeFollower *follower;
    int64_t longest_lifetime_ms, default_period_ms, request_timeout_ms;
};

static const char *secret_key(const ScopedSettings *settings)
{
    return scoped_text(settings, "delegation.token.secret.key") ?: scoped_text(settings, "delegation.token.master.key");
}

bool tokens_are_enabled(const ScopedSettings *settings)
{
    const char *key = secret_key(settings);
    return key && *key;
}

static int64_t time_after(int64_t time_ms, int64_t period_ms)
{
    return period_ms > INT64_MAX - time_ms ? INT64_MAX : time_ms + period_ms;
}

static int64_t end_of(const DelegationToken *token)
{
    return MIN(token->expiry_ms, token->max_ms);
}

static ZkStatus load(void *context, Zk zk)
{
    Tokens *tokens = context;
    g_auto(Arena) arena = {0};
    ZkNodeArray nodes;
    ZkStatus status = zk_get_children(zk, &arena, ZK_TOKENS, &nodes);
    if (status == ZK_OK)
        token_cache_replace(tokens->cache, nodes);
    return status;
}

static ZkStatus apply(void *context, Zk zk, StrArray notices)
{
    Tokens *tokens = context;
    g_auto(Arena) arena = {0};
    ZkNodeArray nodes;
    ZkStatus status = zk_read_noticed_tokens(zk, &arena, notices, &nodes);
    if (status == ZK_OK)
        token_cache_update(tokens->cache, nodes);
    return status;
}

/* What one run fails to delete, the next one does. */
static void delete_expired(void *context)
{
    Tokens *tokens = context;
    Zk zk = zk_of(tokens->session);
    g_auto(Arena) arena = {0};
    DelegationTokens all = tokens_list(tokens, &arena);
    FOR_EACH (cached, all) {
        /* It is read again, since another broker may just have renewed it. */
        DelegationToken token;
        int32_t version;
        if (end_of(cached) < wall_ms() && zk_read_token(zk, &arena, cached->id, &token, &version) == ZK_OK &&
            end_of(&token) < wall_ms() && zk_delete_token(zk, token.id, version) == ZK_OK)
            LOG_LIMITED(LEVEL_INFO, "Deleted the delegation token %s, which had expired", token.id.data);
    }
}

Tokens *tokens_start(const ScopedSettings *settings, ZkSession *session, GError **error)
{
    static const char *const paths[] = {ZK_TOKENS, ZK_TOKEN_CHANGES};
    if (!zk_check(zk_ensure_paths(zk_of(session), paths, G_N_ELEMENTS(paths)), "create", ZK_TOKENS, error))
        return NULL;

    Tokens *tokens = g_new(Tokens, 1);
    *tokens = (Tokens){
        session,
        token_cache_new(secret_key(settings)),
        scheduler_new("tokens"),
        .longest_lifetime_ms = scoped_number(settings, "delegation.token.max.lifetime.ms"),
        .default_period_ms = scoped_number(settings, "delegation.token.expiry.time.ms"),
        .request_timeout_ms = scoped_number(settings, "request.timeout.ms"),
    };
    tokens->follower =
        notice_follower_start(session, tokens->scheduler, ZK_TOKEN_CHANGES, (NoticeReader){load, apply, tokens}, error);
    if (!tokens->follower) {
        tokens_free(tokens);
        return NULL;
    }
    scheduler_every(tokens->scheduler, 0, scoped_number(settings, "delegation.token.expiry.check.interval.ms"),
                    delete_expired, tokens);
    return tokens;
}

void tokens_free(Tokens *tokens)
{
    scheduler_stop(tokens->scheduler);
    g_clear_pointer(&tokens->follower, notice_follower_free);
    scheduler_free(tokens->scheduler);
    token_cache_free(tokens->cache);
    g_free(tokens);
}

static bool find_account(void *context, Arena *arena, ScramHash hash, const char *id, ScramAccount *account)
{
    Tokens *tokens = context;
    DelegationToken token;
    if (!token_cache_find(tokens->cache, arena, id, hash, &token, &account->credential))
        return false;
    account->user = arena_cstr(arena, token.owner.principal_name);
    account->expires_ms = end_of(&token);
    /* An owner of another type, or with a NUL in its name, must not pass for the user whom it resembles. */
    return account->expires_ms >= wall_ms() &&
           token_principal_equal(token.owner, (TokenPrincipal){STR("User"), str_of(account->user)});
}

ScramDirectory tokens_directory(Tokens *tokens)
{
    return (ScramDirectory){find_account, tokens};
}

DelegationTokens tokens_list(Tokens *tokens, Arena *arena)
{
    return token_cache_list(tokens->cache, arena);
}

Bytes tokens_hmac(const Tokens *tokens, Arena *arena, Str id)
{
    return token_cache_hmac(tokens->cache, arena, id);
}

static Zk zk_for_request(const Tokens *tokens)
{
    return zk_within(zk_of(tokens->session), tokens->request_timeout_ms);
}

/* Only the follower changes the cache, so that an older state never overwrites a newer one. */
static KafkaError conclude(Tokens *tokens, Zk zk, ZkStatus status)
{
    if (status == ZK_OK) {
        notice_follower_await(tokens->follower, zk.deadline_ms);
        return KAFKA_NONE;
    }
    LOG_LIMITED(LEVEL_WARN, "Cannot write a delegation token to ZooKeeper: %s", zk_status_text(status));
    if (zk_is_interruption(status))
        return KAFKA_REQUEST_TIMED_OUT;
    return status == ZK_TOO_LARGE ? KAFKA_INVALID_REQUEST : KAFKA_UNKNOWN_SERVER_ERROR;
}

KafkaError tokens_create(Tokens *tokens, Arena *arena, DelegationToken *token, int64_t lifetime_ms)
{
    token->id = arena_text(arena, uuid_format(uuid_random()).text);
    token->issued_ms = wall_ms();
    token->max_ms =
        time_after(token->issued_ms, MIN(lifetime_ms > 0 ? lifetime_ms : INT64_MAX, tokens->longest_lifetime_ms));
    token->expiry_ms = MIN(token->max_ms, time_after(token->issued_ms, tokens->default_period_ms));

    Zk zk = zk_for_request(tokens);
    KafkaError result = conclude(tokens, zk, zk_create_token(zk, token));
    if (!result)
        LOG_INFO("Created the delegation token %s for %s", token->id.data,
                 token_principal_format(arena, token->owner).data);
    return result;
}

bool token_may_be_renewed_by(const DelegationToken *token, TokenPrincipal principal)
{
    FOR_EACH (renewer, token->renewers)
        if (token_principal_equal(*renewer, principal))
            return true;
    return token_principal_equal(token->owner, principal);
}

KafkaError tokens_expire(Tokens *tokens, TokenPrincipal caller, Bytes hmac, int64_t period_ms, int64_t *expiry_ms)
{
    g_auto(Arena) arena = {0};
    Str id = token_cache_id_of(tokens->cache, &arena, hmac);
    if (!id.data)
        return KAFKA_DELEGATION_TOKEN_NOT_FOUND;

    Zk zk = zk_for_request(tokens);
    bool deletes = period_ms < 0;
    DelegationToken token = {0};
    ZkStatus status;
    do {
        int32_t version;
        status = zk_read_token(zk, &arena, id, &token, &version);
        if (status != ZK_OK)
            break;
        if (!token_may_be_renewed_by(&token, caller))
            return KAFKA_DELEGATION_TOKEN_OWNER_MISMATCH;
        int64_t now_ms = wall_ms();
        if (!deletes && end_of(&token) < now_ms)
            return KAFKA_DELEGATION_TOKEN_EXPIRED;
        token.expiry_ms = deletes ? now_ms : MIN(token.max_ms, time_after(now_ms, period_ms));
        status = deletes ? zk_delete_token(zk, id, version) : zk_change_token(zk, &token, version);
    } while (status == ZK_BAD_VERSION);

    KafkaError result = status == ZK_NO_NODE ? KAFKA_DELEGATION_TOKEN_NOT_FOUND : conclude(tokens, zk, status);
    if (!result) {
        *expiry_ms = token.expiry_ms;
        LOG_INFO("%s has %s the delegation token %s", token_principal_format(&arena, caller).data,
                 deletes ? "deleted" : "changed the expiry of", id.data);
    }
    return result;
}

KafkaError tokens_renew(Tokens *tokens, TokenPrincipal caller, Bytes hmac, int64_t period_ms, int64_t *expiry_ms)
{
    return tokens_expire(tokens, caller, hmac, period_ms < 0 ? tokens->default_period_ms : period_ms, expiry_ms);
}
