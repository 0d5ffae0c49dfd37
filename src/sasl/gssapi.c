/* gssapi.c - the sides pass Kerberos's tokens until they share a context. Under its protection the broker then offers
 * security layers, of which Kafka has none, and the client makes its choice. */
#include "sasl/gssapi.h"

#include <gssapi/gssapi_krb5.h>

#include "base/error.h"
#include "sasl/kerberos_names.h"

enum { NO_SECURITY_LAYER = 1, LAYERS_SIZE = 4 };

typedef enum { ESTABLISHING, ESTABLISHED, OFFERED } Stage;

typedef struct {
    Stage stage;
    gss_cred_id_t credential;
    gss_ctx_id_t context;
    gss_name_t broker;     /* on the client's side */
    const char *principal; /* the other side's */
} Conversation;

static void end_conversation(void *pointer)
{
    Conversation *conversation = pointer;
    OM_uint32 minor;
    gss_delete_sec_context(&minor, &conversation->context, GSS_C_NO_BUFFER);
    gss_release_cred(&minor, &conversation->credential);
}

static Conversation *begin_conversation(SaslExchange *exchange, gss_cred_id_t credential)
{
    Conversation *conversation = exchange->state = ARENA_NEW(exchange->arena, Conversation);
    conversation->credential = credential;
    arena_defer(exchange->arena, end_conversation, conversation);
    return conversation;
}

#define BUFFER_OF(bytes) (&(gss_buffer_desc){(bytes).size, (void *)(bytes).data})

/* The copy is NUL-terminated. */
static Bytes take_buffer(Arena *arena, gss_buffer_t buffer)
{
    Bytes copy = sasl_token_of(arena_str(arena, (Str){buffer->value ?: "", buffer->length}));
    gss_release_buffer(&(OM_uint32){0}, buffer);
    return copy;
}

/* The broker's offer and the client's choice are the same four bytes. */
static SaslStatus send_layers(SaslExchange *exchange, SaslStatus then)
{
    const Conversation *conversation = exchange->state;
    uint8_t layers[LAYERS_SIZE] = {NO_SECURITY_LAYER};
    gss_buffer_desc wrapped = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor;
    OM_uint32 major = gss_wrap(&minor, conversation->context, false, GSS_C_QOP_DEFAULT,
                               &(gss_buffer_desc){sizeof layers, layers}, NULL, &wrapped);
    exchange->output = take_buffer(exchange->arena, &wrapped);
    if (GSS_ERROR(major))
        return sasl_fail(exchange, "Kerberos cannot sign a message: %s",
                         kerberos_explain(exchange->arena, major, minor));
    return then;
}

/* A client may add a name to act as. As in Kafka, that has no effect. */
static SaslStatus receive_layers(SaslExchange *exchange, Bytes input)
{
    const Conversation *conversation = exchange->state;
    gss_buffer_desc unwrapped = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor;
    OM_uint32 major = gss_unwrap(&minor, conversation->context, BUFFER_OF(input), &unwrapped, NULL, NULL);
    Bytes layers = take_buffer(exchange->arena, &unwrapped);
    if (GSS_ERROR(major))
        return sasl_fail(exchange, "the last message of %s is not genuine: %s", conversation->principal,
                         kerberos_explain(exchange->arena, major, minor));
    if (layers.size < LAYERS_SIZE || !(layers.data[0] & NO_SECURITY_LAYER))
        return sasl_fail(exchange, "%s insists on a SASL security layer", conversation->principal);
    return SASL_COMPLETE;
}

typedef struct {
    KerberosIdentity identity;
    KerberosRules *rules;
} Acceptor;

static void *set_up_server(const SaslSetup *setup, GError **error)
{
    Acceptor *acceptor = ARENA_NEW(setup->arena, Acceptor);
    if (!kerberos_identity_read(setup->arena, setup->jaas, &acceptor->identity, error))
        return NULL;
    gss_cred_id_t trial = kerberos_acquire_acceptor(&acceptor->identity, error);
    if (!trial)
        return NULL;
    gss_release_cred(&(OM_uint32){0}, &trial);

    const char *rules = scoped_text(setup->settings, "sasl.kerberos.principal.to.local.rules");
    acceptor->rules = kerberos_rules_parse(setup->arena, rules, kerberos_default_realm(setup->arena), error);
    if (!acceptor->rules)
        g_prefix_error(error, "sasl.kerberos.principal.to.local.rules: ");
    return acceptor->rules ? acceptor : NULL;
}

static SaslStatus accept_token(SaslExchange *exchange, Bytes input)
{
    Conversation *conversation = exchange->state;
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER, name = GSS_C_EMPTY_BUFFER;
    gss_name_t client = GSS_C_NO_NAME;
    OM_uint32 minor, flags = 0;
    OM_uint32 major = gss_accept_sec_context(&minor, &conversation->context, conversation->credential, BUFFER_OF(input),
                                             GSS_C_NO_CHANNEL_BINDINGS, &client, NULL, &output, &flags, NULL, NULL);
    exchange->output = take_buffer(exchange->arena, &output);
    if (major == GSS_S_COMPLETE)
        major = gss_display_name(&minor, client, &name, NULL);
    gss_release_name(&(OM_uint32){0}, &client);
    conversation->principal = sasl_text_of(take_buffer(exchange->arena, &name)).data;

    if (GSS_ERROR(major))
        return sasl_fail(exchange, "Kerberos refused its ticket: %s", kerberos_explain(exchange->arena, major, minor));
    if (flags & GSS_C_ANON_FLAG)
        return sasl_fail(exchange, "its ticket is anonymous");
    if (major == GSS_S_COMPLETE)
        conversation->stage = ESTABLISHED;
    return SASL_CONTINUE;
}

static SaslStatus step_server(void *side, SaslExchange *exchange, Bytes input)
{
    const Acceptor *acceptor = side;
    g_autoptr(GError) error = NULL;
    /* A credential for each login reads the keytab anew, and shares no lock with other logins. */
    Conversation *conversation =
        exchange->state ?: begin_conversation(exchange, kerberos_acquire_acceptor(&acceptor->identity, &error));
    if (error)
        return sasl_fail(exchange, "%s", error->message);

    if (conversation->stage == ESTABLISHING) {
        SaslStatus status = accept_token(exchange, input);
        if (conversation->stage == ESTABLISHING || exchange->output.size > 0)
            return status;
    }
    if (conversation->stage == ESTABLISHED) {
        conversation->stage = OFFERED;
        return send_layers(exchange, SASL_CONTINUE);
    }
    exchange->output = (Bytes){0};
    if (receive_layers(exchange, input) == SASL_FAILED)
        return SASL_FAILED;
    exchange->user = kerberos_rules_apply(acceptor->rules, exchange->arena, conversation->principal, &error);
    return exchange->user ? SASL_COMPLETE : sasl_fail(exchange, "%s", error->message);
}

static const char *service_name(Arena *arena, const ScopedSettings *settings, JaasSection jaas, GError **error)
{
    const char *in_jaas = jaas_option(jaas, NULL, "serviceName");
    const char *in_settings = scoped_text(settings, "sasl.kerberos.service.name");
    if (in_jaas && in_settings && !g_str_equal(in_jaas, in_settings)) {
        fail(error, ERROR_CONFIG,
             CAUSE("sasl.kerberos.service.name is %s, but serviceName in the JAAS entry is %s", in_settings, in_jaas),
             REMEDY("Remove one of them."));
        return NULL;
    }
    if (!in_jaas && !in_settings)
        fail(error, ERROR_CONFIG, CAUSE("GSSAPI needs the name of the brokers' service"),
             REMEDY("Set sasl.kerberos.service.name to the first part of their principals, which is usually kafka."));
    return arena_cstr(arena, str_of(in_jaas ?: in_settings));
}

static void *set_up_client(const SaslSetup *setup, GError **error)
{
    GssapiClient *client = ARENA_NEW(setup->arena, GssapiClient);
    client->service = service_name(setup->arena, setup->settings, setup->jaas, error);
    if (!client->service)
        return NULL;
    KerberosRenewal renewal = {
        scoped_real(setup->settings, "sasl.kerberos.ticket.renew.window.factor"),
        scoped_real(setup->settings, "sasl.kerberos.ticket.renew.jitter"),
        CLAMP(scoped_number(setup->settings, "sasl.kerberos.min.time.before.relogin"), 0, INT32_MAX),
    };
    client->login = kerberos_login_new(setup->arena, setup->jaas, renewal, error);
    return client->login ? client : NULL;
}

static bool approach_broker(const GssapiClient *client, SaslExchange *exchange, GError **error)
{
    Conversation *conversation = begin_conversation(exchange, kerberos_login_acquire(client->login, error));
    if (!conversation->credential)
        return false;
    conversation->principal = kerberos_service_principal(exchange->arena, client->service, exchange->host, error);
    if (!conversation->principal)
        return false;
    conversation->broker = kerberos_import_name(exchange->arena, conversation->principal, error);
    return conversation->broker != GSS_C_NO_NAME;
}

static SaslStatus step_client(void *side, SaslExchange *exchange, Bytes input)
{
    g_autoptr(GError) error = NULL;
    if (!exchange->state && !approach_broker(side, exchange, &error))
        return sasl_fail(exchange, "%s", error->message);

    Conversation *conversation = exchange->state;
    if (conversation->stage == ESTABLISHED)
        return receive_layers(exchange, input) == SASL_FAILED ? SASL_FAILED : send_layers(exchange, SASL_COMPLETE);

    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor;
    OM_uint32 major = gss_init_sec_context(&minor, conversation->credential, &conversation->context,
                                           conversation->broker, gss_mech_krb5, GSS_C_MUTUAL_FLAG | GSS_C_INTEG_FLAG, 0,
                                           GSS_C_NO_CHANNEL_BINDINGS, BUFFER_OF(input), NULL, &output, NULL, NULL);
    exchange->output = take_buffer(exchange->arena, &output);
    if (GSS_ERROR(major))
        return sasl_fail(exchange, "Kerberos cannot reach the service %s: %s", conversation->principal,
                         kerberos_explain(exchange->arena, major, minor));
    if (major == GSS_S_COMPLETE)
        conversation->stage = ESTABLISHED;
    return SASL_CONTINUE;
}

const SaslMechanism gssapi_mechanism = {
    "GSSAPI",
    KERBEROS_LOGIN_MODULE,
    {set_up_server, step_server},
    {set_up_client, step_client},
};
