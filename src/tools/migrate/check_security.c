/* check_security.c - loads the key stores, the logins and the ACLs, as a start would. */
#include "acl/load.h"
#include "config/authorizer_settings.h"
#include "sasl/authentication.h"
#include "tls/listeners.h"
#include "tools/migrate/report.h"

static bool check_stores(const BrokerConfig *config, GError **error)
{
    TlsListeners *listeners = tls_listeners_new();
    bool is_in_order = tls_listeners_check(listeners, config, NULL, error);
    tls_listeners_free(listeners);
    return is_in_order;
}

static bool check_logins(const BrokerConfig *config, GError **error)
{
    Authentication *authentication = authentication_new((ScramDirectory){0}, (ScramDirectory){0});
    bool is_in_order = authentication_check(authentication, config, error);
    authentication_free(authentication);
    return is_in_order;
}

static bool check_login_to_peers(const BrokerConfig *config, GError **error)
{
    g_auto(Arena) arena = {0};
    return peer_route_of_broker(&arena, config, &(PeerRoute){0}, error);
}

static bool check_acls(Zk zk, GError **error)
{
    g_autoptr(AclSet) set = acl_set_new(NULL, (AclResourceArray){0});
    return acl_set_load(zk, PATTERN_LITERAL, FAIL_IF_UNREADABLE, &set, error) == ZK_OK &&
           acl_set_load(zk, PATTERN_PREFIXED, FAIL_IF_UNREADABLE, &set, error) == ZK_OK;
}

void check_security(Report *report, const Survey *survey, Zk zk)
{
    GError *error = NULL;
    const BrokerConfig *config = survey->in_force;
    bool has_stores = check_stores(config, &error);
    if (!has_stores)
        report_take_error(report, &error);
    if (!check_logins(config, &error) || (has_stores && !check_login_to_peers(config, &error)))
        report_take_error(report, &error);
    if (authorizer_is_wanted(config) && !check_acls(zk, &error))
        report_take_error(report, &error);

    FOR_EACH (peer, survey->evidence.peers) {
        if (peer->failed_to_authenticate)
            report_add(report, OBSTACLES, "Odradek could not work with broker %d: %s", peer->id, peer->silence);
        if (peer->withholds_settings)
            report_add(report, WARNINGS,
                       "Broker %d does not tell its protocol version, or whether it uses tiered storage. Allow the "
                       "brokers' principal DescribeConfigs on the cluster.",
                       peer->id);
    }
}
