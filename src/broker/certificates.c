#include "broker/certificates.h"

#include "base/logging.h"
#include "client/security.h"
#include "tls/listeners.h"

static const ClientSecurity *way_to(Broker *broker, const BrokerConfig *config, const char *listener, GError **error)
{
    TlsContext *tls = tls_listeners_context(broker->services.tls, endpoints_find(config->listeners, listener));
    ClientSecurity *security = client_security_for_broker(config, listener, tls, error);
    if (security)
        arena_defer(&broker->arena, (GDestroyNotify)client_security_free, security);
    return security;
}

static bool apply(const Services *services, const BrokerConfig *config, GError **error)
{
    g_auto(Arena) arena = {0};
    return tls_listeners_apply(services->tls, config,
                               dynamic_config_layers(services->dynamic_config, &arena).this_broker, error);
}

bool certificates_load(Broker *broker, GError **error)
{
    Services *services = &broker->services;
    g_auto(Arena) arena = {0};
    const BrokerConfig *config = dynamic_config_current(services->dynamic_config, &arena);
    if (!apply(services, config, error) ||
        !(services->peer_security = way_to(broker, config, config->inter_broker_listener_name, error)))
        return false;
    const char *control_plane = config->control_plane_listener_name;
    broker->controller_security =
        control_plane ? way_to(broker, config, control_plane, error) : services->peer_security;
    return broker->controller_security != NULL;
}

bool certificates_follow(Broker *broker, const BrokerConfig *current)
{
    g_autoptr(GError) error = NULL;
    if (apply(&broker->services, current, &error))
        return true;
    LOG_ERROR("The listeners keep their earlier settings and stores. %s", error->message);
    return false;
}
