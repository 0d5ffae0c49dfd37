#include "broker/logins.h"

#include "sasl/authentication.h"

bool logins_prepare(Broker *broker, GError **error)
{
    Services *services = &broker->services;
    broker->scram_store = scram_store_new();
    ScramDirectory tokens = {0};
    services->authentication = authentication_new(scram_store_directory(broker->scram_store), tokens);

    g_auto(Arena) arena = {0};
    return authentication_apply(services->authentication, dynamic_config_current(services->dynamic_config, &arena),
                                error);
}
