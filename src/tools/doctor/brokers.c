/* brokers.c - whether each broker is there, can be reached where it says, and agrees with ZooKeeper. */
#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "net/socket.h"
#include "tools/doctor/doctor.h"

enum { CONNECT_MS = 3000 };

/* NULL if something accepts a connection there. It need not speak to this command. */
static const char *why_unreachable(Examination *exam, const Endpoint *endpoint, bool *is_loopback)
{
    struct addrinfo *addresses;
    int status = getaddrinfo(endpoint->host, SAY(exam, "%d", endpoint->port),
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0)
        return gai_strerror(status);
    int failure = ENETUNREACH;
    for (const struct addrinfo *address = addresses; address && failure; address = address->ai_next) {
        struct sockaddr_storage whole = {0};
        *is_loopback = socket_address_is_loopback(memcpy(&whole, address->ai_addr, address->ai_addrlen));
        int probe = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (probe < 0)
            continue;
        socket_set_timeout(probe, SO_SNDTIMEO, CONNECT_MS);
        failure = connect(probe, address->ai_addr, address->ai_addrlen) == 0 ? 0
                  : errno == EINPROGRESS                                     ? ETIMEDOUT
                                                                             : errno;
        close(probe);
    }
    freeaddrinfo(addresses);
    return failure ? g_strerror(failure) : NULL;
}

typedef struct {
    Tally on_loopback;
    bool has_one_elsewhere;
} Whereabouts;

/* Returns whether the endpoint that this command uses is reachable. */
static bool try_endpoints(Examination *exam, const Peer *peer, Whereabouts *whereabouts)
{
    bool is_reachable = true;
    FOR_EACH (endpoint, peer->endpoints) {
        bool is_loopback = false;
        const char *cause = why_unreachable(exam, endpoint, &is_loopback),
                   *address = endpoint_format(&exam->arena, endpoint);
        if (cause)
            doctor_find(exam, (Finding){"unreachable-address", address,
                                        SAY(exam, "Broker %d advertises %s, which cannot be reached from here: %s.",
                                            peer->id, address, cause),
                                        "Set advertised.listeners to an address that its clients can reach, or open "
                                        "the port in the firewall. "
                                        "If the listener is meant for another network, this may be in order."});
        if (endpoint != peer->endpoint)
            continue;
        is_reachable = !cause;
        if (is_loopback)
            tally_add(exam, &whereabouts->on_loopback, SAY(exam, "%d", peer->id));
        whereabouts->has_one_elsewhere |= !is_loopback && !cause;
    }
    return is_reachable;
}

static void note_silence(Examination *exam, const Peer *peer)
{
    const ClientSecurity *security = exam->approach->route.security;
    bool is_other_protocol =
        peer->endpoint->protocol != SECURITY_PLAINTEXT && (!security || security->protocol != peer->endpoint->protocol);
    if (is_other_protocol || peer->failed_to_authenticate)
        g_ptr_array_add(exam->omissions,
                        (char *)SAY(exam, "what broker %d says: %s. Give --command-config.", peer->id, peer->silence));
    else
        doctor_find(
            exam,
            (Finding){
                "silent-broker", SAY(exam, "%d", peer->id),
                SAY(exam, "Broker %d is registered and accepts connections, but does not answer: %s.", peer->id,
                    peer->silence),
                "Look at its log and its load. If another program has that address, correct advertised.listeners."});
}

static void find_absent_brokers(Examination *exam)
{
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    FOR_EACH (partition, exam->state.partitions)
        FOR_EACH (id, partition->replicas)
            if (!cluster_state_broker(&exam->state, *id) && g_hash_table_add(reported, GINT_TO_POINTER(*id)))
                doctor_find(exam, (Finding){"broker-down", SAY(exam, "%d", *id),
                                            SAY(exam, "Broker %d is not registered in ZooKeeper, and has %zu replicas.",
                                                *id, cluster_state_count_replicas(&exam->state, *id)),
                                            "Start it. If it is gone for good, start another with the same broker.id, "
                                            "or move its replicas with kafka-reassign-partitions.sh."});
}

static void compare_with_zookeeper(Examination *exam, const Patient *patient, GHashTable *stored)
{
    GError *error = NULL;
    const MetadataResponse *view = admin_client_call_broker(exam->admin, &patient->address, API_METADATA,
                                                            &(MetadataRequest){.topics.is_null = true}, &error);
    if (!view) {
        doctor_omit(exam, SAY(exam, "the metadata of broker %d", patient->peer->id), &error);
        return;
    }
    Tally differing = {0};
    FOR_EACH (topic, view->topics) {
        FOR_EACH (listed, topic->partitions) {
            TopicPartition name = {topic->name, listed->partition_index};
            const PartitionStanding *partition = g_hash_table_lookup(stored, &name);
            if (partition && cluster_state_broker(&exam->state, partition->leader) &&
                listed->leader_id != partition->leader)
                tally_add_partition(exam, &differing, name);
        }
    }
    if (differing.count > 0)
        doctor_find(exam, (Finding){"stale-metadata", SAY(exam, "%d %s", patient->peer->id, differing.first_few),
                                    SAY(exam, "Broker %d tells clients of other leaders than ZooKeeper has, for %s.",
                                        patient->peer->id, tally_text(exam, &differing)),
                                    "Check that the controller can reach it. If so, have a new controller elected: "
                                    "zookeeper-shell.sh ADDRESS delete /controller"});
}

static void connect_to_patients(Examination *exam)
{
    g_autoptr(GString) servers = g_string_new(NULL);
    FOR_EACH (patient, exam->patients)
        g_string_append_printf(servers, "%s,", endpoint_format(&exam->arena, patient->peer->endpoint));
    GError *error = NULL;
    exam->admin = admin_client_connect_as(servers->str, exam->approach->route.security, &error);
    if (!exam->admin) {
        doctor_omit(exam, "what the brokers say", &error);
        exam->patients.count = 0;
    }

    g_autoptr(GHashTable) stored = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    FOR_EACH (partition, exam->state.partitions)
        if (!doctor_is_being_deleted(exam, partition->name.topic))
            g_hash_table_insert(stored, &partition->name, partition);
    FOR_EACH (patient, exam->patients) {
        compare_with_zookeeper(exam, patient, stored);
        patient->disks = admin_client_call_broker(exam->admin, &patient->address, API_DESCRIBE_LOG_DIRS,
                                                  &(DescribeLogDirsRequest){.topics.is_null = true}, &error);
        if (!patient->disks)
            doctor_omit(exam, SAY(exam, "the disks of broker %d", patient->peer->id), &error);
    }
}

void examine_brokers(Examination *exam)
{
    if (exam->state.controller_id < 0)
        doctor_find(exam, (Finding){"no-controller", "",
                                    "No broker is the controller, so no leader can be elected and no topic created.",
                                    "Start a broker that does not have odradek.controller.eligible=false. If one runs, "
                                    "its log says what hinders it."});
    find_absent_brokers(exam);

    Whereabouts whereabouts = {0};
    ARENA_ARRAY_RESERVE(&exam->arena, &exam->patients, exam->state.brokers.count);
    FOR_EACH (peer, exam->state.brokers) {
        bool is_reachable = try_endpoints(exam, peer, &whereabouts);
        if (!peer->silence)
            ARRAY_PUSH(&exam->patients,
                       (Patient){peer, {peer->id, str_of(peer->endpoint->host), peer->endpoint->port}});
        else if (is_reachable)
            note_silence(exam, peer);
    }
    if (whereabouts.on_loopback.count > 0 && whereabouts.has_one_elsewhere)
        doctor_find(exam, (Finding){"loopback-address", "",
                                    SAY(exam,
                                        "Some brokers advertise a loopback address while others do not: %s. From "
                                        "another machine, that leads back to the caller.",
                                        tally_text(exam, &whereabouts.on_loopback)),
                                    "Set advertised.listeners to each machine's own name or address."});
    if (exam->patients.count > 0)
        connect_to_patients(exam);
}
