/* login.h - logs an open connection in by SASL, at the newest versions that its broker serves. Private to client/. */
#pragma once

#include "client/client.h"
#include "sasl/login.h"

/* Also renews a session, and sets `renewal_ms` to the monotonic time for that, or NO_DEADLINE.
 * Fails with ERROR_AUTHENTICATION where trying again would not help, or else as client_call() does. */
G_GNUC_WARN_UNUSED_RESULT
bool client_log_in(Client *client, const SaslLogin *login, int64_t deadline_ms, int64_t *renewal_ms, GError **error);

/* What client.c offers to it. These use the connection as it is, and never open another. */
void *client_call_now(Client *client, int16_t api_key, int16_t version, const void *request, int64_t deadline_ms,
                      Arena *arena, GError **error);
/* Sends a frame that holds only `token`, and unless `reply` is NULL, waits for one like it. */
bool client_send_bare(Client *client, Bytes token, int64_t deadline_ms, Bytes *reply, GError **error);
/* The newest version that both ends know, or -1. */
int16_t client_common_version(const Client *client, int16_t api_key);
