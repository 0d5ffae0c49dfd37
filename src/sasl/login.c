#include "sasl/login.h"

#include "base/error.h"
#include "sasl/setup.h"

#define PEER_MECHANISM_SETTING "sasl.mechanism.inter.broker.protocol"

static bool is_enabled(const ScopedSettings *settings, const SaslMechanism *mechanism)
{
    g_auto(GStrv) names = setting_split_list(scoped_text(settings, "sasl.enabled.mechanisms"));
    for (char **name = names; *name; name++)
        if (g_ascii_strcasecmp(*name, mechanism->name) == 0)
            return true;
    return false;
}

static const SaslMechanism *mechanism_for_peers(const ScopedSettings *settings, GError **error)
{
    ScopedSettings of_broker = *settings;
    of_broker.listener = NULL;
    const SaslMechanism *mechanism =
        sasl_mechanism_named(scoped_text(&of_broker, PEER_MECHANISM_SETTING), PEER_MECHANISM_SETTING, error);
    if (!mechanism || is_enabled(settings, mechanism))
        return mechanism;
    fail(error, ERROR_CONFIG,
         CAUSE(PEER_MECHANISM_SETTING " is %s, which the listener %s does not offer", mechanism->name,
               settings->listener),
         REMEDY("Set it to one of that listener's sasl.enabled.mechanisms."));
    return NULL;
}

SaslLogin *sasl_login_new(const ScopedSettings *settings, GError **error)
{
    g_autoptr(SaslLogin) login = g_new0(SaslLogin, 1);
    login->mechanism = settings->listener ? mechanism_for_peers(settings, error)
                                          : sasl_mechanism_named(scoped_text(settings, "sasl.mechanism") ?: "GSSAPI",
                                                                 "sasl.mechanism", error);
    if (login->mechanism)
        login->side = sasl_set_up(settings->listener ? SASL_AS_PEER : SASL_AS_COMMAND,
                                  (SaslSetup){login->mechanism, &login->arena, settings}, error);
    return login->side ? g_steal_pointer(&login) : NULL;
}

void sasl_login_free(SaslLogin *login)
{
    arena_release(&login->arena);
    g_free(login);
}

bool sasl_is_login_setting(const char *name)
{
    return g_str_equal(name, "sasl.mechanism") || (g_str_has_prefix(name, "sasl.") && setting_find(SCOPE_BROKER, name));
}
