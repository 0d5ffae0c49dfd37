/* partitions.c - whether each partition has its leader and replicas, and whether the leaders are spread evenly. */
#include "tools/doctor/doctor.h"

enum {
    TOLERATED_MISLED_PERCENT = 10, /* as leader.imbalance.per.broker.percentage has it */
    TOLERATED_SHARE_PERCENT = 150,
    TOLERATED_EXCESS = 10,
};

static int64_t min_insync_replicas(const PartitionStanding *partition, const Peer *leader)
{
    const char *own = properties_get(partition->overrides, "min.insync.replicas");
    return own ? g_ascii_strtoll(own, NULL, 10) : leader->min_insync_replicas;
}

static void report_partitions(Examination *exam, const char *kind, const Tally *tally, const char *problem,
                              const char *remedy)
{
    if (tally->count > 0)
        doctor_find(exam, (Finding){kind, "", SAY(exam, "%s: %s.", problem, tally_text(exam, tally)), remedy});
}

static void examine_replicas(Examination *exam)
{
    Tally offline = {0}, below_minimum = {0}, short_of_replicas = {0};
    FOR_EACH (partition, exam->state.partitions) {
        const Peer *leader = cluster_state_broker(&exam->state, partition->leader);
        if (doctor_is_being_deleted(exam, partition->name.topic))
            continue;
        if (!leader)
            tally_add_partition(exam, &offline, partition->name);
        else if (partition->isr.count < min_insync_replicas(partition, leader))
            tally_add_partition(exam, &below_minimum, partition->name);
        else if (!replica_list_covers(&partition->isr, &partition->replicas))
            tally_add_partition(exam, &short_of_replicas, partition->name);
    }
    report_partitions(exam, "offline-partitions", &offline, "These have no leader, and can be neither read nor written",
                      "Start a broker of their ISR; the controller's log says what it waits for. As a last resort, "
                      "kafka-leader-election.sh --election-type unclean gives up the records that are missing.");
    report_partitions(exam, "under-min-isr", &below_minimum,
                      "These have fewer replicas in sync than min.insync.replicas, and refuse writes with acks=all",
                      "Bring back the missing replicas. If the topic has too few, add some or lower the setting.");
    report_partitions(exam, "under-replicated", &short_of_replicas, "These have a replica that is out of sync",
                      "Start its broker. If that runs, look at its log, its disk and any replication throttle; after a "
                      "start it may only be catching up.");
}

static void examine_leadership(Examination *exam, const Peer *broker)
{
    size_t preferred = 0;
    Tally misled = {0};
    FOR_EACH (partition, exam->state.partitions) {
        if (partition->replicas.count == 0 || partition->replicas.items[0] != broker->id)
            continue;
        preferred++;
        if (partition->leader >= 0 && partition->leader != broker->id &&
            replica_list_contains(&partition->isr, broker->id))
            tally_add_partition(exam, &misled, partition->name);
    }
    const char *subject = SAY(exam, "%d", broker->id);
    if (misled.count * 100 > preferred * TOLERATED_MISLED_PERCENT)
        doctor_find(
            exam,
            (Finding){"unbalanced-leaders", subject,
                      SAY(exam, "Broker %d is in sync, yet others lead %zu of the %zu partitions that prefer it: %s.",
                          broker->id, misled.count, preferred, tally_text(exam, &misled)),
                      "kafka-leader-election.sh --bootstrap-server HOST:PORT --election-type preferred "
                      "--all-topic-partitions"});

    size_t share = exam->state.partitions.count / exam->state.brokers.count;
    if (preferred > share + TOLERATED_EXCESS && preferred * 100 > share * TOLERATED_SHARE_PERCENT)
        doctor_find(
            exam,
            (Finding){"unbalanced-assignment", subject,
                      SAY(exam, "Broker %d is the preferred leader of %zu partitions, where an even share is %zu.",
                          broker->id, preferred, share),
                      "Spread them with kafka-reassign-partitions.sh --generate, and then --execute."});
}

void examine_partitions(Examination *exam)
{
    for (guint i = 0; i < exam->state.unreadable->len; i++) {
        const char *sentence = exam->state.unreadable->pdata[i];
        doctor_find(
            exam,
            (Finding){"unreadable-znode", sentence, sentence,
                      "Put its content right with zookeeper-shell.sh, or give this command the right to read it."});
    }
    examine_replicas(exam);
    FOR_EACH (broker, exam->state.brokers)
        examine_leadership(exam, broker);
}
