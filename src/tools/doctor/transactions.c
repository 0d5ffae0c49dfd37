/* transactions.c - transactions that no marker will ever end. */
#include <inttypes.h>

#include "tools/doctor/doctor.h"
#include "tools/transactions/transactions.h"

static bool is_led_by_patient(const Examination *exam, const MetadataPartitionResult *partition)
{
    FOR_EACH (patient, exam->patients)
        if (patient->peer->id == partition->leader_id)
            return true;
    return false;
}

static bool find_hanging(Examination *exam, GArray *hanging, GError **error)
{
    Inquiry inquiry = {
        .admin = exam->admin, .leaders = leaders_new(exam->admin, &exam->arena, error), .arena = &exam->arena};
    if (!inquiry.leaders)
        return false;
    PositionArray partitions = {0};
    FOR_EACH (topic, leaders_cluster(inquiry.leaders)->topics)
        FOR_EACH (partition, topic->partitions)
            if (is_led_by_patient(exam, partition))
                positions_add(&exam->arena, &partitions, (TopicPartition){topic->name, partition->partition_index},
                              NO_OFFSET);
    positions_sort(&partitions);
    return inquire_hanging(&inquiry, partitions, ITS_LEADER, exam->stuck_after_ms, hanging, error);
}

void examine_transactions(Examination *exam)
{
    GError *error = NULL;
    g_autoptr(GArray) hanging = g_array_new(false, false, sizeof(ProducerInPartition));
    if (exam->admin && !find_hanging(exam, hanging, &error))
        doctor_omit(exam, "transactions", &error);
    for (guint i = 0; i < hanging->len; i++) {
        const ProducerInPartition *each = &g_array_index(hanging, ProducerInPartition, i);
        int64_t start = each->state.current_txn_start_offset;
        const char *remedy = SAY(exam,
                                 "kafka-transactions.sh --bootstrap-server HOST:PORT abort --topic %.*s --partition %d "
                                 "--start-offset %" PRId64,
                                 TOPIC_PARTITION_ARGS(each->name), start);
        doctor_find(exam, (Finding){"hanging-transaction", remedy,
                                    SAY(exam,
                                        "A transaction of producer %" PRId64 " is open in %.*s-%d from offset %" PRId64
                                        ", and no coordinator knows of it. "
                                        "Consumers with read_committed stop there, and so does compaction.",
                                        each->state.producer_id, TOPIC_PARTITION_ARGS(each->name), start),
                                    remedy});
    }
}
