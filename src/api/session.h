/* session.h - the login that opens a connection to a SASL listener, and its renewals.
 *
 * While a client logs in, the frames are read here and reach no handler but that of ApiVersions.
 *
 * Threads  The connection's.
 */
#pragma once

#include "api/request.h"
#include "sasl/authentication.h"

typedef struct {
    const Services *services;
    Connection *connection;
    SaslListener *listener; /* NULL if it has no SASL */
    const SaslOffer *offer; /* NULL until the client has logged in */
    int64_t expires_ms;     /* monotonic, or NO_DEADLINE */
    int64_t renewable_ms;   /* the earliest time for the next renewal */
} Session;

/* Returns when the client may send requests, or the connection is closed. */
Session session_open(const Services *services, Connection *connection);
void session_release(Session *session);

/* Whether the connection's next frame is for the handlers. If not, answer all before it and call session_renew(). */
bool session_admits(const Session *session, MutableBytes frame);

/* Has the client log in again, or closes the connection. */
void session_renew(Session *session);
