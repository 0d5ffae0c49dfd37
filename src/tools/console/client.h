/* client.h - what the console producer and consumer share: a librdkafka handle, and a tidy end on a signal.
 *
 * Threads  The main one. Callbacks run inside rd_kafka_poll().
 */
#pragma once

#include "client/security.h"
#include "tools/console/settings.h"

/* How long a blocking call may keep a signal or a warning waiting. */
enum { CLIENT_TICK_MS = 100 };

typedef struct {
    rd_kafka_t *handle;
    char *servers;
    Arena arena;
    ClientSecurity *security;         /* NULL if the settings are in librdkafka's own terms */
    void *owner;                      /* for the callbacks */
    rd_kafka_resp_err_t last_trouble; /* with a connection; each kind is told once in a row */
    bool is_patient;                  /* otherwise it waits only a few seconds for its first answer */
    bool has_had_answer;
} Client;

typedef const rd_kafka_metadata_t ClusterView;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterView, rd_kafka_metadata_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_queue_t, rd_kafka_queue_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_event_t, rd_kafka_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_message_t, rd_kafka_message_destroy)

/* `client` is zeroed but for its owner and its patience. Takes over `configuration`, whose callbacks get `client` as
 * their opaque pointer. Catches SIGINT and SIGTERM. */
bool client_open(Client *client, rd_kafka_type_t type, rd_kafka_conf_t *configuration, const Properties *settings,
                 GError **error);

/* After a signal, this ends the process by that signal. */
void client_close(Client *client);

bool client_is_interrupted(void);

/* Describes one topic, or all for NULL. Returns NULL if no broker answers by the deadline, or on a signal. */
ClusterView *client_describe(Client *client, rd_kafka_topic_t *topic, int64_t deadline_ms);

/* The largest batch that the topic's settings allow, or 0 if the brokers do not tell. */
int64_t client_ask_batch_limit(Client *client, const char *topic);

bool client_fail_unreachable(const Client *client, GError **error);

/* False, with an error, if the brokers refuse the topic in a way that waiting will not mend. */
bool client_check_topic(const rd_kafka_metadata_topic_t *topic, GError **error);

/* NULL on error. */
rd_kafka_topic_t *client_open_topic(Client *client, const char *name, GError **error);
