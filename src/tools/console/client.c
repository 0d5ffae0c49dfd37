#include "tools/console/client.h"

#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "tools/console/bearer_tokens.h"
#include "tools/console/security.h"
#include "tools/wrong_server.h"

enum { FIRST_ATTEMPT_MS = 500, LONGEST_ATTEMPT_MS = 4000, FIRST_CONTACT_MS = 6000 };

static _Atomic int caught_signal;

static void catch_signal(int number)
{
    caught_signal = number;
}

bool client_is_interrupted(void)
{
    return caught_signal != 0;
}

static void tell_trouble(G_GNUC_UNUSED rd_kafka_t *handle, int trouble, const char *reason, void *opaque)
{
    Client *client = opaque;
    if (trouble == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || trouble == client->last_trouble)
        return;
    client->last_trouble = trouble;
    LOG_WARN("%s", reason);
}

static bool check_servers(const char *servers, GError **error)
{
    g_auto(GStrv) addresses = g_strsplit(*servers ? servers : ",", ",", -1);
    for (char **address = addresses; *address; address++) {
        const char *colon = strrchr(g_strstrip(*address), ':');
        if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, NULL, NULL))
            return fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a broker's address", *address),
                        REMEDY("Please provide valid host:port like host1:9091,host2:9092"));
    }
    return true;
}

/* librdkafka would try for ever where it is refused, and says less about why. */
static bool secure(Client *client, Properties *settings, GError **error)
{
    if (security_is_in_librdkafkas_terms(settings))
        return true;
    ClientSecurity *security = client->security = client_security_for_command(settings, error);
    return security && security_translate(security, settings, &client->arena, error) &&
           (security->protocol == SECURITY_PLAINTEXT || check_not_refused(client->servers, security, error));
}

bool client_open(Client *client, rd_kafka_type_t type, rd_kafka_conf_t *configuration, const Properties *settings,
                 GError **error)
{
    client->servers = g_strdup(properties_get(settings, "bootstrap.servers"));
    rd_kafka_conf_set_opaque(configuration, client);
    rd_kafka_conf_set_error_cb(configuration, tell_trouble);
    rd_kafka_conf_set_log_cb(configuration, NULL);

    g_autoptr(Properties) all = properties_copy(settings);
    settings_default(all, "log.connection.close", "false");
    settings_default(all, "socket.nagle.disable", "true");
    settings_default(all, "reconnect.backoff.ms", "50");
    settings_default(all, "reconnect.backoff.max.ms", "1000");
    settings_default(all, "allow.auto.create.topics", "true");
    char reason[512];
    if (check_servers(client->servers, error) && secure(client, all, error) &&
        settings_apply(all, configuration, error)) {
        bearer_tokens_configure(client, configuration);
        client->handle = rd_kafka_new(type, configuration, reason, sizeof reason);
        if (!client->handle)
            fail(error, ERROR_CONFIG, CAUSE("The client's settings do not fit together: %s", reason), NO_REMEDY);
    }
    if (!client->handle) {
        rd_kafka_conf_destroy(configuration);
        return false;
    }
    bearer_tokens_start(client);

    /* A second signal ends the process at once. */
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    return true;
}

void client_close(Client *client)
{
    if (caught_signal) {
        fflush(stdout);
        raise(caught_signal);
    }
    if (client->handle)
        rd_kafka_destroy_flags(g_steal_pointer(&client->handle), RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    g_clear_pointer(&client->servers, g_free);
    g_clear_pointer(&client->security, client_security_free);
    arena_release(&client->arena);
}

ClusterView *client_describe(Client *client, rd_kafka_topic_t *topic, int64_t deadline_ms)
{
    if (!client->is_patient && !client->has_had_answer)
        deadline_ms = MIN(deadline_ms, deadline_after(FIRST_CONTACT_MS));
    /* Short attempts keep signals and warnings prompt; longer ones suit a slow broker. */
    for (int attempt_ms = FIRST_ATTEMPT_MS; !caught_signal; attempt_ms = MIN(2 * attempt_ms, LONGEST_ATTEMPT_MS)) {
        int64_t left_ms = deadline_ms - monotonic_ms();
        ClusterView *view;
        rd_kafka_resp_err_t result =
            rd_kafka_metadata(client->handle, !topic, topic, &view, (int)CLAMP(left_ms, FIRST_ATTEMPT_MS, attempt_ms));
        rd_kafka_poll(client->handle, result ? CLIENT_TICK_MS : 0);
        if (!result) {
            client->last_trouble = RD_KAFKA_RESP_ERR_NO_ERROR;
            client->has_had_answer = true;
            return view;
        }
        if (monotonic_ms() >= deadline_ms)
            break;
    }
    return NULL;
}

static int64_t batch_limit_in(const rd_kafka_ConfigResource_t *topic)
{
    int64_t limit = INT64_MAX;
    size_t count;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(topic, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_ConfigEntry_name(entries[i]);
        if (g_str_equal(name, "max.message.bytes") || g_str_equal(name, "segment.bytes"))
            limit = MIN(limit, g_ascii_strtoll(rd_kafka_ConfigEntry_value(entries[i]) ?: "0", NULL, 10));
    }
    return limit == INT64_MAX ? 0 : limit;
}

int64_t client_ask_batch_limit(Client *client, const char *topic)
{
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(client->handle);
    rd_kafka_ConfigResource_t *asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_DescribeConfigs(client->handle, &asked, 1, NULL, answers);
    rd_kafka_ConfigResource_destroy(asked);
    g_autoptr(rd_kafka_event_t) answer = rd_kafka_queue_poll(answers, LONGEST_ATTEMPT_MS);
    if (!answer || rd_kafka_event_error(answer))
        return 0;
    size_t count;
    const rd_kafka_ConfigResource_t **topics =
        rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(answer), &count);
    return count ? batch_limit_in(topics[0]) : 0;
}

bool client_fail_unreachable(const Client *client, GError **error)
{
    bool is_plain = client->security && client->security->protocol == SECURITY_PLAINTEXT;
    return (client->has_had_answer || (check_not_zookeeper(client->servers, error) &&
                                       (!is_plain || check_not_refused(client->servers, NULL, error)))) &&
           fail(error, ERROR_NETWORK, CAUSE("No broker answers at %s", client->servers),
                REMEDY("Check that one is running, and that this is the address of its listener."));
}

bool client_check_topic(const rd_kafka_metadata_topic_t *topic, GError **error)
{
    if (!topic->err || topic->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
        topic->err == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
        topic->err == RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR)
        return true;
    return fail(error, ERROR_CONFIG,
                CAUSE("The topic \"%s\" cannot be used (%s)", topic->topic, rd_kafka_err2str(topic->err)),
                topic->err == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION
                    ? REMEDY("A name has 1 to 249 of the characters a-z, A-Z, 0-9, '.', '_' and '-'.")
                    : NO_REMEDY);
}

rd_kafka_topic_t *client_open_topic(Client *client, const char *name, GError **error)
{
    rd_kafka_topic_t *topic = *name ? rd_kafka_topic_new(client->handle, name, NULL) : NULL;
    if (!topic)
        client_check_topic(&(rd_kafka_metadata_topic_t){(char *)name, .err = RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION}, error);
    return topic;
}
