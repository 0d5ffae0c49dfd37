/* workload.c - many producers and consumer groups of librdkafka, at a fixed rate. Workload.java is its twin.
 *
 * Each line of input is the length of a round in seconds. Once every group has all its records, the round's latencies
 * follow as a line of JSON. They count from when a record was due, so a stall delays all that queue up behind it.
 */
#include <err.h>
#include <glib.h>
#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { KEYS = 100000, LARGEST_VALUE = 10000, PATIENCE_S = 60, POLL_MS = 100 };

static GMutex lock;
static GCond arrived;
static GArray *latencies_us;
static int assigned_groups;

static rd_kafka_t *open_client(rd_kafka_type_t type, const char *servers, const char *const *settings)
{
    char problem[512];
    rd_kafka_conf_t *config = rd_kafka_conf_new();
    rd_kafka_conf_set(config, "bootstrap.servers", servers, problem, sizeof problem);
    for (; *settings; settings += 2)
        if (rd_kafka_conf_set(config, settings[0], settings[1], problem, sizeof problem) != RD_KAFKA_CONF_OK)
            errx(1, "%s", problem);
    rd_kafka_t *client = rd_kafka_new(type, config, problem, sizeof problem);
    if (!client)
        errx(1, "%s", problem);
    return client;
}

static bool is_assigned(rd_kafka_t *consumer)
{
    rd_kafka_topic_partition_list_t *partitions;
    rd_kafka_assignment(consumer, &partitions);
    bool has_some = partitions->cnt > 0;
    rd_kafka_topic_partition_list_destroy(partitions);
    return has_some;
}

static void *consume(void *consumer)
{
    for (bool has_joined = false;;) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, POLL_MS);
        int64_t now_us = g_get_monotonic_time(), due_us;
        if (message && message->err)
            errx(1, "%s", rd_kafka_message_errstr(message));
        bool joins = !has_joined && (has_joined = is_assigned(consumer));
        g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
        assigned_groups += joins;
        if (message) {
            memcpy(&due_us, message->payload, sizeof due_us);
            g_array_append_vals(latencies_us, &(int64_t){now_us - due_us}, 1);
            rd_kafka_message_destroy(message);
        }
        g_cond_signal(&arrived);
    }
    return NULL;
}

static void start_group(const char *servers, const char *topic, int number)
{
    g_autofree char *group = g_strdup_printf("%s-%d", topic, number);
    rd_kafka_t *consumer = open_client(RD_KAFKA_CONSUMER, servers,
                                       (const char *[]){"group.id", group, "auto.offset.reset", "earliest", NULL});
    rd_kafka_poll_set_consumer(consumer);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(consumer, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    g_thread_unref(g_thread_new("consumer", consume, consumer));
}

/* 80% have 100 bytes, 18% have 1,000 and 2% have 10,000. */
static size_t value_size(GRand *dice)
{
    int32_t roll = g_rand_int_range(dice, 0, 100);
    return roll < 80 ? 100 : roll < 98 ? 1000 : LARGEST_VALUE;
}

static void send_round(GPtrArray *producers, const char *topic, int count, int per_second)
{
    static char value[LARGEST_VALUE];
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int64_t start_us = g_get_monotonic_time();
    for (int i = 0; i < count; i++) {
        int64_t due_us = start_us + (int64_t)i * G_USEC_PER_SEC / per_second, wait_us = due_us - g_get_monotonic_time();
        if (wait_us > 0)
            g_usleep((gulong)wait_us);
        memcpy(value, &due_us, sizeof due_us);
        g_autofree char *key = g_strdup_printf("key-%d", g_rand_int_range(dice, 0, KEYS));
        rd_kafka_resp_err_t failure = rd_kafka_producev(
            producers->pdata[i % producers->len], RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_KEY(key, strlen(key)),
            RD_KAFKA_V_VALUE(value, value_size(dice)), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
        if (failure)
            errx(1, "%s", rd_kafka_err2str(failure));
    }
}

static void await_groups(int groups, guint records)
{
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_S * G_TIME_SPAN_SECOND;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    while (assigned_groups < groups || latencies_us->len < records)
        if (!g_cond_wait_until(&arrived, &lock, deadline_us) || g_get_monotonic_time() > deadline_us)
            errx(1, "%d groups have joined, and have %u of %u records", assigned_groups, latencies_us->len, records);
}

static int ascending(gconstpointer a, gconstpointer b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static double quantile_ms(double share)
{
    return (double)g_array_index(latencies_us, int64_t, (guint)(share * latencies_us->len)) / 1000;
}

static void report(int count)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    g_array_sort(latencies_us, ascending);
    printf("{\"records\": %d, \"p50\": %f, \"p99\": %f, \"p99.9\": %f}\n", count, quantile_ms(0.5), quantile_ms(0.99),
           quantile_ms(0.999));
    fflush(stdout);
    g_array_set_size(latencies_us, 0);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: bench-workload SERVERS TOPIC PRODUCERS GROUPS RECORDS_PER_SECOND");
    const char *servers = argv[1], *topic = argv[2];
    int groups = (int)g_ascii_strtoll(argv[4], NULL, 10), per_second = (int)g_ascii_strtoll(argv[5], NULL, 10);
    latencies_us = g_array_new(false, false, sizeof(int64_t));
    GPtrArray *producers = g_ptr_array_new();
    while (producers->len < g_ascii_strtoull(argv[3], NULL, 10))
        g_ptr_array_add(producers, open_client(RD_KAFKA_PRODUCER, servers, (const char *[]){NULL}));
    for (int number = 0; number < groups; number++)
        start_group(servers, topic, number);
    await_groups(groups, 0);

    for (char line[64]; fgets(line, sizeof line, stdin);) {
        int count = MAX((int)(g_ascii_strtod(line, NULL) * per_second), 1);
        send_round(producers, topic, count, per_second);
        await_groups(groups, (guint)(count * groups));
        report(count);
    }
    _exit(0);
}
