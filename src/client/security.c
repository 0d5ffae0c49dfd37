#include "client/security.h"

#include "base/error.h"
#include "sasl/login.h"
#include "tls/setup.h"

static ClientSecurity *security_new(SecurityProtocol protocol, const ScopedSettings *settings, TlsContext *tls,
                                    GError **error)
{
    g_autoptr(ClientSecurity) security = g_new(ClientSecurity, 1);
    *security = (ClientSecurity){protocol};
    if (security_protocol_has_tls(protocol) &&
        !(security->tls = tls ? tls_context_ref(tls) : tls_context_for_client(settings, error)))
        return NULL;
    if (security_protocol_has_sasl(protocol) && !(security->login = sasl_login_new(settings, error)))
        return NULL;
    return g_steal_pointer(&security);
}

ClientSecurity *client_security_for_command(const Properties *settings, GError **error)
{
    const char *name = properties_get(settings, "security.protocol") ?: "PLAINTEXT";
    SecurityProtocol protocol;
    if (security_protocol_parse(name, &protocol))
        return security_new(protocol, &(ScopedSettings){{settings}}, NULL, error);
    fail(error, ERROR_CONFIG, CAUSE("security.protocol=%s is not a protocol", name),
         REMEDY("Choose from PLAINTEXT, SSL, SASL_PLAINTEXT and SASL_SSL."));
    return NULL;
}

bool client_security_reads(const ClientSecurity *security, const char *name)
{
    return g_str_equal(name, "security.protocol") || (security->tls && tls_is_client_setting(name)) ||
           (security->login && sasl_is_login_setting(name));
}

ClientSecurity *client_security_for_broker(const BrokerConfig *config, const char *listener, TlsContext *tls,
                                           GError **error)
{
    const Endpoint *endpoint = endpoints_find(config->listeners, listener);
    return security_new(endpoint->protocol, &(ScopedSettings){{config->written}, listener}, tls, error);
}

void client_security_free(ClientSecurity *security)
{
    g_clear_pointer(&security->tls, tls_context_unref);
    g_clear_pointer(&security->login, sasl_login_free);
    g_free(security);
}
