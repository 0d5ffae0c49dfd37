/* mechanism.h - one way to prove who a client is, on the broker's side and on the client's.
 *
 * A mechanism turns tokens into tokens. It knows nothing of connections or of the requests that carry them.
 *
 * Threads  A side is set up once, and then serves the exchanges of many connections at the same time, so it locks what
 *          it changes. A step runs with no lock held, and may block.
 */
#pragma once

#include "config/scoped.h"
#include "sasl/scram_credential.h"
#include "secrets/jaas.h"

/* Whom a name in a SCRAM exchange stands for. */
typedef struct {
    ScramCredential credential;
    const char *user;
    int64_t expires_ms; /* on the wall clock; 0: never */
} ScramAccount;

/* `find` runs on any thread, and puts what it finds in the arena. While it is NULL, nobody is found. */
typedef struct {
    bool (*find)(void *context, Arena *arena, ScramHash hash, const char *name, ScramAccount *account);
    void *context;
} ScramDirectory;

typedef struct SaslMechanism SaslMechanism;

/* What a side is made from. All of it lasts as long as the side does, except `settings`. */
typedef struct {
    const SaslMechanism *mechanism;
    Arena *arena; /* for the side itself, which frees other things with arena_defer() */
    const ScopedSettings *settings;
    JaasSection jaas;             /* may hold the entries of other mechanisms too */
    const char *handler_class;    /* sasl.server.callback.handler.class or sasl.login.callback.handler.class, or NULL */
    ScramDirectory users, tokens; /* on the broker's side only */
} SaslSetup;

/* One attempt to authenticate. */
typedef struct {
    Arena *arena; /* lasts for all of its steps */
    void *state;  /* the mechanism's own; NULL at the first step */
    Bytes output; /* what a step wants sent. With `data` NULL there is no token, which differs from an empty one */

    /* What the client's side is given. */
    const char *host;    /* the broker's, as it was dialled */
    int64_t deadline_ms; /* monotonic */

    /* What the broker's side sets with SASL_COMPLETE. */
    const char *user; /* without "User:" */
    bool used_token;
    int64_t expires_ms; /* when the credential does, on the wall clock; 0: never */

    /* With SASL_FAILED. Neither may hold a secret. */
    const char *cause;   /* for the operator */
    const char *message; /* for the client; NULL for words that give nothing away */
} SaslExchange;

typedef enum {
    SASL_CONTINUE, /* send the output, and step again with the reply */
    SASL_COMPLETE, /* send the output, if there is any. On the client's side, a reply to it is not awaited */
    SASL_FAILED,
} SaslStatus;

/* `input` is borrowed for the call. The client speaks first: its first step has no input. */
typedef SaslStatus SaslStep(void *side, SaslExchange *exchange, Bytes input);

typedef struct {
    void *(*set_up)(const SaslSetup *setup, GError **error); /* NULL on error */
    SaslStep *step;
    const char *const *handler_classes; /* those of Kafka's that it stands in for, up to a NULL; or NULL */
} SaslSide;

struct SaslMechanism {
    const char *name;
    const char *login_module;
    SaslSide server, client;
};

/* Every mechanism, up to a NULL. */
extern const SaslMechanism *const sasl_mechanisms[];

/* Sets the exchange's cause, and returns SASL_FAILED. */
SaslStatus sasl_fail(SaslExchange *exchange, const char *cause_format, ...) G_GNUC_PRINTF(2, 3);

/* Takes a time that tells nothing of where they differ, or of how long `secret` is. */
bool sasl_secrets_match(Bytes secret, Bytes offered);

static inline Bytes sasl_token_of(Str text)
{
    return (Bytes){(const uint8_t *)text.data, text.size};
}

static inline Str sasl_text_of(Bytes token)
{
    return (Str){(const char *)token.data, token.size};
}
