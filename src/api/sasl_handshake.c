/* sasl_handshake.c - SaslHandshake (key 17), v0-v1, where no login can start. One that starts a login is session.c's.
 */
#include "api/handlers.h"

void handle_sasl_handshake(Request *req G_GNUC_UNUSED, const SaslHandshakeRequest *in G_GNUC_UNUSED,
                           SaslHandshakeResponse *out)
{
    out->error_code = KAFKA_ILLEGAL_SASL_STATE;
}
