#include "broker/logins.h"

#include "sasl/authentication.h"
#include "sasl/tokens.h"

bool logins_prepare(Broker *broker, GError **error)
{
    Services *services = &broker->services;
    g_auto(Arena) arena = {0};
    ScopedSettings settings = scoped_to_listener(services->dynamic_config, NULL, &arena);
    ScramDirectory tokens = {0};
    if (tokens_are_enabled(&settings)) {
        services->tokens = tokens_start(&settings, services->zookeeper, error);
        if (!services->tokens)
            return false;
        tokens = tokens_directory(services->tokens);
    }
    broker->scram_store = scram_store_new();
    services->authentication = authentication_new(scram_store_directory(broker->scram_store), tokens);
    return authentication_apply(services->authentication, dynamic_config_current(services->dynamic_config, &arena),
                                error);
}
