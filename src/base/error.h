/* error.h - errors for operators. Each names its cause and, where there is one, its remedy.
 *
 * Clients get a KafkaError instead. A GError is logged once, by the code that decides what happens next.
 *
 *     return fail(error, ERROR_CONFIG, CAUSE("%s belongs to broker %d", dir, id), REMEDY("Set broker.id=%d.", id));
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ODRADEK_ERROR g_quark_from_static_string("odradek")

typedef enum {
    ERROR_CONFIG,    /* a setting, or a command line */
    ERROR_MALFORMED, /* bytes or text that do not parse */
    ERROR_STORAGE,
    ERROR_NETWORK,
    ERROR_ZOOKEEPER,
    ERROR_SESSION_EXPIRED, /* with ZooKeeper, so trying again may well help */
    ERROR_CANCELLED,       /* the process is stopping */
    ERROR_AUTHENTICATION,  /* a certificate or a login was refused, so trying again will not help */
} ErrorKind;

#define CAUSE(...) g_strdup_printf(__VA_ARGS__)
#define REMEDY(...) g_strdup_printf(__VA_ARGS__)
#define NO_REMEDY NULL

/* Sets `error` to "<cause>. <remedy>", frees both, and returns false. */
bool fail(GError **error, ErrorKind kind, char *cause, char *remedy);
