#include "tools/console/bearer_tokens.h"

#include "sasl/login.h"
#include "sasl/oauth_login.h"
#include "sasl/oauthbearer.h"

/* Or NULL. */
static OauthLogin *login_of(const Client *client)
{
    const SaslLogin *login = client->security ? client->security->login : NULL;
    return login && login->mechanism == &oauthbearer_mechanism ? login->side : NULL;
}

static void supply_token(rd_kafka_t *handle, const char *unused G_GNUC_UNUSED, void *client)
{
    OauthLogin *login = login_of(client);
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    BearerToken token;
    if (!oauth_login_token(login, &arena, &token, &error)) {
        rd_kafka_oauthbearer_set_token_failure(handle, error->message);
        return;
    }
    g_autoptr(GPtrArray) extensions = g_ptr_array_new();
    FOR_EACH_PROPERTY (extension, oauth_login_extensions(login)) {
        g_ptr_array_add(extensions, (char *)extension->name);
        g_ptr_array_add(extensions, (char *)extension->value);
    }
    char reason[512];
    /* The name is only for librdkafka's own log. */
    if (rd_kafka_oauthbearer_set_token(handle, token.text, token.expires_ms, "bearer", (const char **)extensions->pdata,
                                       extensions->len, reason, sizeof reason))
        rd_kafka_oauthbearer_set_token_failure(handle, reason);
}

void bearer_tokens_configure(const Client *client, rd_kafka_conf_t *configuration)
{
    if (!login_of(client))
        return;
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(configuration, supply_token);
    rd_kafka_conf_enable_sasl_queue(configuration, true);
}

/* On a thread of librdkafka's, since a command may sit waiting for its input. */
void bearer_tokens_start(const Client *client)
{
    if (login_of(client))
        rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(client->handle));
}
