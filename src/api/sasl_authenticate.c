/* sasl_authenticate.c - SaslAuthenticate (key 36), v0-v2, outside a login. Those inside one are session.c's. */
#include "api/handlers.h"

void handle_sasl_authenticate(Request *req G_GNUC_UNUSED, const SaslAuthenticateRequest *in G_GNUC_UNUSED,
                              SaslAuthenticateResponse *out)
{
    out->error_code = KAFKA_ILLEGAL_SASL_STATE;
    out->error_message = STR("SaslAuthenticate request received after successful authentication");
}
