#include "sasl/authentication.h"

#include "base/error.h"
#include "base/lock.h"
#include "sasl/setup.h"

#define MECHANISMS_SETTING "sasl.enabled.mechanisms"

struct Authentication {
    ScramDirectory users, tokens;
    Mutex lock;
    GHashTable *listeners; /* by name */
};

void sasl_listener_unref(SaslListener *listener)
{
    if (!refcount_drop(&listener->refs))
        return;
    arena_release(&listener->arena);
    g_free(listener);
}

const SaslOffer *sasl_listener_offer(const SaslListener *listener, Str mechanism)
{
    FOR_EACH (offer, listener->offers)
        if (str_equal(str_of(offer->mechanism->name), mechanism))
            return offer;
    return NULL;
}

static bool add_offer(const Authentication *authentication, SaslListener *listener, ScopedSettings settings,
                      const char *name, GError **error)
{
    const SaslMechanism *mechanism = sasl_mechanism_named(name, MECHANISMS_SETTING, error);
    if (!mechanism)
        return false;
    if (sasl_listener_offer(listener, str_of(mechanism->name)))
        return true;
    settings.mechanism = mechanism->name;
    SaslSetup setup = {mechanism, &listener->arena, &settings, .users = authentication->users,
                       .tokens = authentication->tokens};
    void *side = sasl_set_up(SASL_AS_LISTENER, setup, error);
    ARRAY_PUSH(&listener->offers, (SaslOffer){mechanism, side, scoped_number(&settings, "connections.max.reauth.ms")});
    return side != NULL;
}

static SaslListener *new_listener(const Authentication *authentication, ScopedSettings settings, GError **error)
{
    g_autoptr(SaslListener) listener = g_new0(SaslListener, 1);
    refcount_init(&listener->refs);
    listener->max_frame_bytes = MAX(scoped_number(&settings, "sasl.server.max.receive.size"), 0);
    listener->failure_delay_ms = scoped_number(&settings, "connection.failed.authentication.delay.ms");

    g_auto(GStrv) names = setting_split_list(scoped_text(&settings, MECHANISMS_SETTING));
    ARENA_ARRAY_RESERVE(&listener->arena, &listener->offers, g_strv_length(names));
    for (char **name = names; *name; name++)
        if (**name && !add_offer(authentication, listener, settings, *name, error))
            return NULL;
    if (listener->offers.count > 0)
        return g_steal_pointer(&listener);
    fail(error, ERROR_CONFIG, CAUSE("The listener %s uses SASL, but offers no mechanism", settings.listener),
         REMEDY("Name one in " MECHANISMS_SETTING "."));
    return NULL;
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(text_key_hash, g_str_equal, g_free, (GDestroyNotify)sasl_listener_unref);
}

Authentication *authentication_new(ScramDirectory users, ScramDirectory tokens)
{
    Authentication *authentication = g_new(Authentication, 1);
    *authentication = (Authentication){users, tokens, MUTEX_INIT(LOCK_LEAF), new_table()};
    return authentication;
}

void authentication_free(Authentication *authentication)
{
    g_hash_table_unref(authentication->listeners);
    g_free(authentication);
}

/* Those that are set up already are shared. NULL on error. */
static GHashTable *listeners_for(Authentication *authentication, const BrokerConfig *config, GError **error)
{
    g_autoptr(GHashTable) listeners = new_table();
    FOR_EACH (endpoint, config->listeners) {
        if (!security_protocol_has_sasl(endpoint->protocol))
            continue;
        const char *name = endpoint->listener;
        SaslListener *listener = authentication_listener(authentication, name)
                                     ?: new_listener(authentication, (ScopedSettings){{config->written}, name}, error);
        if (!listener)
            return NULL;
        g_hash_table_insert(listeners, g_strdup(name), listener);
    }
    return g_steal_pointer(&listeners);
}

bool authentication_check(Authentication *authentication, const BrokerConfig *config, GError **error)
{
    g_autoptr(GHashTable) listeners = listeners_for(authentication, config, error);
    return listeners != NULL;
}

bool authentication_apply(Authentication *authentication, const BrokerConfig *config, GError **error)
{
    GHashTable *listeners = listeners_for(authentication, config, error);
    if (!listeners)
        return false;
    /* Freed after the lock is, since a mechanism's side may wait for a thread. */
    G_GNUC_UNUSED g_autoptr(GHashTable) replaced = authentication->listeners;
    LOCK_SCOPE(&authentication->lock);
    authentication->listeners = listeners;
    return true;
}

SaslListener *authentication_listener(Authentication *authentication, const char *name)
{
    LOCK_SCOPE(&authentication->lock);
    SaslListener *listener = g_hash_table_lookup(authentication->listeners, name);
    if (listener)
        refcount_take(&listener->refs);
    return listener;
}
