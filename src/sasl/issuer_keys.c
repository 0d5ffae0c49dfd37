#include "sasl/issuer_keys.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/logging.h"
#include "base/scheduler.h"
#include "sasl/http.h"
#include "sasl/jwks.h"

#define JWKS_SETTING(name) "sasl.oauthbearer.jwks.endpoint." name

enum { LONGEST_LOGIN_WAIT_MS = 5000, SHORTEST_PAUSE_MS = 100 };

struct IssuerKeys {
    HttpEndpoint *endpoint;
    int64_t period_ms, pause_ms;
    Scheduler *scheduler;

    Mutex lock;
    Condition was_read;
    Jwks *set;
    bool is_reading_for_login;
    int64_t next_reading_for_login_ms;
};

static bool read_set(IssuerKeys *keys, HttpRequest request, GError **error)
{
    g_auto(Arena) arena = {0};
    Str text;
    if (!http_fetch(keys->endpoint, request, &arena, &text, error))
        return false;
    Jwks *set = jwks_parse(text, !http_endpoint_is_file(keys->endpoint), error);
    if (!set) {
        g_prefix_error(error, "Cannot use the key set at %s: ", http_endpoint_name(keys->endpoint));
        return false;
    }
    mutex_lock(&keys->lock);
    g_autoptr(Jwks) replaced G_GNUC_UNUSED = keys->set;
    keys->set = set;
    mutex_unlock(&keys->lock);
    return true;
}

static bool read_again(IssuerKeys *keys)
{
    g_autoptr(GError) error = NULL;
    if (!read_set(keys, (HttpRequest){0}, &error))
        LOG_LIMITED(LEVEL_WARN, "Keeping the issuer's keys as they were. %s", error->message);
    return !error;
}

static void read_on_schedule(void *context)
{
    IssuerKeys *keys = context;
    int64_t delay_ms = read_again(keys) ? keys->period_ms : MIN(keys->period_ms, keys->pause_ms);
    scheduler_after(keys->scheduler, delay_ms, read_on_schedule, keys);
}

static void read_for_login(void *context)
{
    IssuerKeys *keys = context;
    read_again(keys);
    LOCK_SCOPE(&keys->lock);
    keys->is_reading_for_login = false;
    keys->next_reading_for_login_ms = deadline_after(keys->pause_ms);
    condition_broadcast(&keys->was_read);
}

static void stop(void *context)
{
    IssuerKeys *keys = context;
    scheduler_stop(keys->scheduler);
    scheduler_free(keys->scheduler);
    jwks_unref(keys->set);
}

IssuerKeys *issuer_keys_new(Arena *arena, const ScopedSettings *settings, JaasSection jaas, GError **error)
{
    IssuerKeys *keys = ARENA_NEW(arena, IssuerKeys);
    *keys = (IssuerKeys){
        http_endpoint_new(arena, settings, JWKS_SETTING("url"), jaas, error),
        .period_ms = MAX(scoped_number(settings, JWKS_SETTING("refresh.ms")), SHORTEST_PAUSE_MS),
        .pause_ms = MAX(scoped_number(settings, JWKS_SETTING("retry.backoff.max.ms")), SHORTEST_PAUSE_MS),
        .lock = MUTEX_INIT(LOCK_LEAF),
        .was_read = CONDITION_INIT,
    };
    HttpRequest first = {.first_pause_ms = scoped_number(settings, JWKS_SETTING("retry.backoff.ms")),
                         .patience_ms = keys->pause_ms};
    if (!keys->endpoint || !read_set(keys, first, error))
        return NULL;
    keys->scheduler = scheduler_new("jwks");
    scheduler_after(keys->scheduler, keys->period_ms, read_on_schedule, keys);
    arena_defer(arena, stop, keys);
    return keys;
}

static Jwks *current_set(IssuerKeys *keys)
{
    LOCK_SCOPE(&keys->lock);
    return jwks_ref(keys->set);
}

static bool take_turn(IssuerKeys *keys)
{
    LOCK_SCOPE(&keys->lock);
    if (keys->is_reading_for_login || monotonic_ms() < keys->next_reading_for_login_ms)
        return false;
    keys->is_reading_for_login = true;
    return true;
}

static Jwks *newest_set(IssuerKeys *keys)
{
    if (take_turn(keys))
        scheduler_after(keys->scheduler, 0, read_for_login, keys);
    int64_t deadline_ms = deadline_after(LONGEST_LOGIN_WAIT_MS);
    LOCK_SCOPE(&keys->lock);
    while (keys->is_reading_for_login && condition_wait(&keys->was_read, &keys->lock, deadline_ms))
        continue;
    return jwks_ref(keys->set);
}

bool issuer_keys_verify(IssuerKeys *keys, const Jwt *jwt, GError **error)
{
    g_autoptr(Jwks) set = current_set(keys);
    SignatureVerdict verdict = jwks_verify(set, jwt, error);
    if (verdict != SIGNATURE_BY_UNKNOWN_KEY)
        return verdict == SIGNATURE_GOOD;

    g_autoptr(Jwks) newer = newest_set(keys);
    if (newer == set)
        return false;
    g_clear_error(error);
    return jwks_verify(newer, jwt, error) == SIGNATURE_GOOD;
}
