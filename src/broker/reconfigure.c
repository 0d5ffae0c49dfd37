#include "broker/reconfigure.h"

#include "broker/broker.h"

/* Each of these calls does nothing if its values are those that it was given before. */
void reconfigure(void *context)
{
    Broker *broker = context;
    g_auto(Arena) arena = {0};
    const BrokerConfig *current = dynamic_config_current(broker->services.dynamic_config, &arena);

    server_set_max_connections(broker->server, current->max_connections);
}
