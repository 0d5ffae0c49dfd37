#include "broker/reconfigure.h"

#include "broker/certificates.h"
#include "broker/listeners.h"
#include "broker/logs.h"
#include "broker/quotas.h"
#include "broker/registration.h"
#include "replica/replicas.h"

/* Each of these calls does nothing if its values are those that it was given before. */
void reconfigure(void *context)
{
    Broker *broker = context;
    g_auto(Arena) arena = {0};
    const BrokerConfig *current = dynamic_config_current(broker->services.dynamic_config, &arena);

    replicas_set_throttles(broker->services.replicas, current->leader_replication_throttled_rate,
                           current->follower_replication_throttled_rate);
    log_store_limit_moves(broker->logs, current->replica_alter_log_dirs_io_max_bytes_per_second);
    if (certificates_follow(broker, current) && listeners_follow(broker))
        registration_update(broker);
    quotas_limit_connections(broker, current);
    logs_retune(broker);
    replicas_set_fetcher_count(broker->services.replicas, current->num_replica_fetchers);
}
