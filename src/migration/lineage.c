#include "migration/lineage.h"

#include "migration/releases.h"

#define OLDEST_SERVED "0.10.2"
#define TEXT(inquest, ...) arena_printf((inquest)->arena, __VA_ARGS__).data

typedef enum {
    /* The protocol was at least this, and so was the release. */
    PROTOCOL_IN_FILES = 1 << 0,
    PROTOCOL_IN_ZNODES = 1 << 1,
    PROTOCOL_FLOOR = PROTOCOL_IN_FILES | PROTOCOL_IN_ZNODES,
    /* Odradek leaves these traces at any protocol, so they count only until it has run. */
    RELEASE_FLOOR = 1 << 2,
    PROTOCOL_CEILING = 1 << 3,
    RELEASE_CEILING = 1 << 4,
} Proves;

static const struct {
    Trace trace;
    Proves proves;
    const char *version, *clause;
} proofs[] = {
    {TRACE_FORMAT_2, PROTOCOL_IN_FILES, "0.11.0", "the logs hold records in format 2"},
    {TRACE_OFFSET_WITH_EPOCH, PROTOCOL_IN_FILES, "2.1", "committed offsets are stored with leader epochs"},
    {TRACE_ZSTD, PROTOCOL_IN_FILES, "2.1", "the logs hold batches compressed with zstd"},
    {TRACE_GROUP_WITH_INSTANCE_IDS, PROTOCOL_IN_FILES, "2.3", "groups are stored with instance ids"},
    {TRACE_TOPIC_IDS, PROTOCOL_IN_FILES, "2.8", "the logs have topic ids"},
    {TRACE_FEATURES_1, PROTOCOL_IN_ZNODES, "2.7", "/feature is enabled"},
    {TRACE_TOPIC_ZNODE_WITH_ID, PROTOCOL_IN_ZNODES, "2.8", "topics have ids in ZooKeeper"},
    {TRACE_FEATURES_2, PROTOCOL_IN_ZNODES, "3.3", "/feature has version 2"},

    {TRACE_START_OFFSET_CHECKPOINT, RELEASE_FLOOR, "0.11.0", "there is a log-start-offset-checkpoint"},
    {TRACE_PRODUCER_ID_BLOCK, RELEASE_FLOOR, "0.11.0", "ZooKeeper has /latest_producer_id_block"},
    {TRACE_LOG_DIR_EVENTS, RELEASE_FLOOR, "1.0", "ZooKeeper has /log_dir_event_notification"},
    {TRACE_STORED_CLUSTER_ID, RELEASE_FLOOR, "2.4", "meta.properties has a cluster id"},
    {TRACE_FEATURES_DISABLED, RELEASE_FLOOR, "2.7", "ZooKeeper has /feature"},
    {TRACE_CLEAN_MARKER_WITH_EPOCH, RELEASE_FLOOR, "3.7", ".kafka_cleanshutdown has a broker epoch"},

    {TRACE_FEATURES_DISABLED, PROTOCOL_CEILING, "2.6", "the last controller disabled /feature"},
    {TRACE_FEATURES_1, PROTOCOL_CEILING, "3.2", "/feature has version 1"},

    {TRACE_NO_PRODUCER_ID_BLOCK, RELEASE_CEILING, "0.10.2", "ZooKeeper has no /latest_producer_id_block"},
    {TRACE_NO_LOG_DIR_EVENTS, RELEASE_CEILING, "0.11.0", "ZooKeeper has no /log_dir_event_notification"},
    {TRACE_NO_STORED_CLUSTER_ID, RELEASE_CEILING, "2.3", "meta.properties has no cluster id"},
    {TRACE_NO_FEATURES, RELEASE_CEILING, "2.6", "ZooKeeper has no /feature"},
};

typedef struct {
    const Ibp *version; /* NULL: there is no such finding */
    const char *clause;
} Finding;

typedef struct {
    Finding lowest, highest;
} Span;

typedef struct {
    const Evidence *evidence;
    Arena *arena;
    Verdict *verdict;
    const BrokerNote *own_note; /* or NULL */
    const BrokerNote *freshest; /* the note that knows the latest Kafka, or NULL if none knows any */
} Inquest;

static Finding higher(Finding a, Finding b)
{
    return !a.version || (b.version && b.version > a.version) ? b : a;
}

static Finding lower(Finding a, Finding b)
{
    return !a.version || (b.version && b.version < a.version) ? b : a;
}

static void span_include(Span *span, Finding finding)
{
    *span = (Span){lower(span->lowest, finding), higher(span->highest, finding)};
}

static Span span_of_traces(const Inquest *inquest, unsigned proves)
{
    Span span = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(proofs); i++)
        if (inquest->evidence->traces & proofs[i].trace && proves & proofs[i].proves)
            span_include(&span, (Finding){ibp_parse(proofs[i].version), proofs[i].clause});
    return span;
}

static Finding floor_of(const Inquest *inquest, unsigned proves)
{
    return higher((Finding){ibp_parse(OLDEST_SERVED), "nothing proves a later one"},
                  span_of_traces(inquest, proves).highest);
}

static Finding ceiling_of(const Inquest *inquest, unsigned proves)
{
    return lower((Finding){ibp_latest(), "nothing rules out a later one"}, span_of_traces(inquest, proves).lowest);
}

static Span live_protocols(const Inquest *inquest, PeerKind kind)
{
    Span span = {0};
    FOR_EACH (peer, inquest->evidence->peers)
        if (peer->kind == kind && peer->protocol)
            span_include(&span, (Finding){peer->protocol, TEXT(inquest, "broker %d speaks %s", peer->id,
                                                               version_text(inquest->arena, peer->protocol))});
    return span;
}

static Span live_releases(const Inquest *inquest)
{
    Span span = {0};
    FOR_EACH (peer, inquest->evidence->peers)
        if (peer->release)
            span_include(&span, (Finding){peer->release, TEXT(inquest, "broker %d runs Kafka %s", peer->id,
                                                              version_text(inquest->arena, peer->release))});
    return span;
}

static const BrokerNote *find_freshest(BrokerNotes notes)
{
    const BrokerNote *best = NULL;
    FOR_EACH (note, notes) {
        const Ibp *release = note->lineage.oldest_release;
        if (release && (!best || release > best->lineage.oldest_release ||
                        (release == best->lineage.oldest_release && note->written_zxid > best->written_zxid)))
            best = note;
    }
    return best;
}

static const char *note_clause(const Inquest *inquest, const BrokerNote *note)
{
    return TEXT(inquest, "broker %d noted that in ZooKeeper when it last started", note->broker_id);
}

/* A trace that no Odradek can have left: Kafka has had the cluster back, and has been upgraded. */
static Finding proof_of_upgrade(const Inquest *inquest)
{
    Finding floor = span_of_traces(inquest, PROTOCOL_FLOOR).highest;
    FOR_EACH (note, inquest->evidence->notes)
        if (floor.version && floor.version <= note->lineage.highest_protocol)
            return (Finding){0};
    return floor;
}

/* The first version of Odradek left no notes, and spoke the newest protocol unless it was told otherwise. */
static bool was_created_by_odradek(const Inquest *inquest)
{
    const Evidence *evidence = inquest->evidence;
    if (inquest->own_note)
        return true;
    if (evidence->author == AUTHOR_KAFKA)
        return false;
    return evidence->notes.count > 0 || !evidence->has_cluster_run ||
           (evidence->author == AUTHOR_ODRADEK && evidence->traces & (TRACE_FEATURES_1 | TRACE_FEATURES_2)) ||
           live_protocols(inquest, PEER_ODRADEK).lowest.version == ibp_latest();
}

static Span releases_in_note(const Inquest *inquest)
{
    const Lineage *noted = &inquest->freshest->lineage;
    const char *clause = note_clause(inquest, inquest->freshest);
    Span span = {{noted->oldest_release, clause}, {noted->newest_release, clause}};
    Finding upgrade = proof_of_upgrade(inquest);
    return upgrade.version && upgrade.version > noted->oldest_release
               ? (Span){upgrade, ceiling_of(inquest, RELEASE_CEILING)}
               : span;
}

static Finding floor_of_release(const Inquest *inquest)
{
    return floor_of(inquest, inquest->evidence->notes.count > 0 ? PROTOCOL_FLOOR : PROTOCOL_FLOOR | RELEASE_FLOOR);
}

static Span releases_in_traces(const Inquest *inquest)
{
    Span span = {floor_of_release(inquest), ceiling_of(inquest, RELEASE_CEILING)};
    /* Unless it is being raised along with the swap, Kafka has understood this line. */
    const Ibp *configured = inquest->evidence->configured_protocol;
    if (configured && configured <= span.highest.version)
        span.lowest = higher(span.lowest, (Finding){configured, "the file sets that protocol version"});
    return span;
}

static void decide_release(const Inquest *inquest)
{
    Span span = live_releases(inquest);
    if (!span.lowest.version && inquest->freshest) {
        span = releases_in_note(inquest);
    } else if (!span.lowest.version && was_created_by_odradek(inquest)) {
        inquest->verdict->release_reason = "Odradek created this cluster";
        return;
    } else if (!span.lowest.version) {
        span = releases_in_traces(inquest);
    }
    span.highest = higher(span.lowest, span.highest);
    inquest->verdict->lineage.oldest_release = span.lowest.version;
    inquest->verdict->lineage.newest_release = span.highest.version;
    inquest->verdict->release_reason = g_str_equal(span.lowest.clause, span.highest.clause)
                                           ? span.lowest.clause
                                           : TEXT(inquest, "%s, and %s", span.lowest.clause, span.highest.clause);
}

static bool choose(const Inquest *inquest, Finding protocol)
{
    inquest->verdict->lineage.protocol = protocol.version;
    inquest->verdict->protocol_reason = protocol.clause;
    return true;
}

static bool refuse(const Inquest *inquest, Finding high, Finding low, const Ibp *safe, GError **error)
{
    choose(inquest, (Finding){safe, low.clause});
    return fail(error, ERROR_CONFIG,
                CAUSE("inter.broker.protocol.version is not set, and the evidence conflicts: it is %s or later because "
                      "%s, but %s",
                      version_text(inquest->arena, high.version), high.clause, low.clause),
                REMEDY("Add the version that the other brokers' files set, or else this line: "
                       "inter.broker.protocol.version=%s",
                       version_text(inquest->arena, safe)));
}

static Finding own_protocol(const Inquest *inquest)
{
    const BrokerNote *note = inquest->own_note;
    return note ? (Finding){note->lineage.protocol, note_clause(inquest, note)} : (Finding){0};
}

static bool follow_kafka(const Inquest *inquest, Span spoken, GError **error)
{
    const Ibp *lowest = spoken.lowest.version;
    if (lowest != spoken.highest.version) {
        /* A restart in the middle of the others' rolling upgrade. */
        Finding own = own_protocol(inquest);
        return own.version == lowest ? choose(inquest, own)
                                     : refuse(inquest, spoken.highest, spoken.lowest, lowest, error);
    }
    /* What other leaders wrote is in the files too, and a broker that has run here has been through this check. */
    Finding in_files = floor_of(inquest, PROTOCOL_IN_FILES);
    if (in_files.version > lowest && ibp_is_servable(lowest) && own_protocol(inquest).version != lowest)
        return refuse(inquest, in_files, spoken.lowest, lowest, error);
    return choose(inquest, spoken.lowest);
}

/* Odradek understands every version, so a higher one in the files does no harm. */
static bool follow_odradek(const Inquest *inquest, Span spoken, GError **error)
{
    if (spoken.lowest.version != spoken.highest.version)
        return refuse(inquest, spoken.highest, spoken.lowest, spoken.lowest.version, error);
    return choose(inquest, higher(spoken.lowest, floor_of(inquest, PROTOCOL_IN_FILES)));
}

/* With the version unset, Kafka spoke that of its release. */
static bool follow_traces(const Inquest *inquest, GError **error)
{
    Finding floor = floor_of_release(inquest), ceiling = ceiling_of(inquest, PROTOCOL_CEILING | RELEASE_CEILING);
    inquest->verdict->is_lower_bound = floor.version < ceiling.version;
    if (floor.version <= ceiling.version)
        return choose(inquest, floor);
    return refuse(inquest, floor, ceiling, lower(floor_of(inquest, PROTOCOL_FLOOR), ceiling).version, error);
}

static bool infer_protocol(const Inquest *inquest, GError **error)
{
    const BrokerNote *own = inquest->own_note, *freshest = inquest->freshest;
    Span kafka = live_protocols(inquest, PEER_KAFKA), odradek = live_protocols(inquest, PEER_ODRADEK);
    if (kafka.lowest.version)
        return follow_kafka(inquest, kafka, error);
    if (!inquest->verdict->lineage.oldest_release)
        return choose(inquest, (Finding){ibp_latest(), inquest->verdict->release_reason});
    /* If another broker has met a later Kafka, this one's note is from before a rollback and an upgrade. */
    if (own && freshest && own->lineage.oldest_release == freshest->lineage.oldest_release)
        return choose(inquest, higher(own_protocol(inquest), proof_of_upgrade(inquest)));
    if (odradek.lowest.version)
        return follow_odradek(inquest, odradek, error);
    if (freshest)
        return choose(inquest, higher((Finding){freshest->lineage.protocol, note_clause(inquest, freshest)},
                                      proof_of_upgrade(inquest)));
    return follow_traces(inquest, error);
}

static bool check_age(const Inquest *inquest, GError **error)
{
    const Evidence *evidence = inquest->evidence;
    const char *clause = NULL;
    if (evidence->traces & TRACE_NO_CLUSTER_ID && evidence->author == AUTHOR_KAFKA && !evidence->configured_protocol)
        clause = "it has no cluster id";
    FOR_EACH (peer, evidence->peers)
        if (peer->kind == PEER_KAFKA && (!peer->release || (peer->protocol && !ibp_is_servable(peer->protocol))))
            clause = TEXT(inquest, "broker %d speaks an older protocol", peer->id);
    return !clause ||
           fail(error, ERROR_CONFIG,
                CAUSE("Odradek can join clusters from " OLDEST_SERVED " on, but this one is older: %s", clause),
                REMEDY("Upgrade the cluster with Apache Kafka first."));
}

static bool check_that_kafka_understands(const Inquest *inquest, GError **error)
{
    const Ibp *protocol = inquest->verdict->lineage.protocol;
    Finding oldest = live_releases(inquest).lowest;
    if (!oldest.version || protocol <= oldest.version)
        return true;
    const Ibp *safe = lower(live_protocols(inquest, PEER_KAFKA).lowest, oldest).version;
    choose(inquest, (Finding){safe, oldest.clause});
    return fail(error, ERROR_CONFIG,
                CAUSE("This broker would speak protocol %s, but %s, which does not know it",
                      version_text(inquest->arena, protocol), oldest.clause),
                REMEDY("Until no broker runs that release, use this line: inter.broker.protocol.version=%s",
                       version_text(inquest->arena, safe)));
}

bool lineage_decide(const Evidence *evidence, Arena *arena, Verdict *verdict, GError **error)
{
    *verdict = (Verdict){0};
    Inquest inquest = {evidence, arena, verdict, broker_notes_find(evidence->notes, evidence->broker_id),
                       find_freshest(evidence->notes)};
    if (!check_age(&inquest, error))
        return false;
    decide_release(&inquest);
    bool has_protocol = evidence->configured_protocol
                            ? choose(&inquest, (Finding){evidence->configured_protocol, "the file says so"})
                            : infer_protocol(&inquest, error);
    if (!has_protocol || !check_that_kafka_understands(&inquest, error))
        return false;
    Lineage *lineage = &verdict->lineage;
    lineage->highest_protocol =
        inquest.own_note ? MAX(lineage->protocol, inquest.own_note->lineage.highest_protocol) : lineage->protocol;
    return true;
}
