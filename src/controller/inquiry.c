/* inquiry.c - a leader has refused its role, because it may have lost records. The partition is left without one, so
 * that every log stands still and its replica testifies. verdict.c then says who may lead. */
#include <inttypes.h>

#include "controller/jobs.h"

/* Of CONTROLLER_RETRY_DUE. Brokers that were restarted together are back within this time. */
enum { PATIENT_ROUNDS = 3 };

struct Inquiry {
    int32_t refused_epoch;
    int32_t rounds;
    Finding reported;
    GHashTable *testimonies; /* by broker id */
};

static void testimony_free(gpointer pointer)
{
    Testimony *testimony = pointer;
    g_free(testimony->epochs.items);
    g_free(testimony);
}

void inquiry_free(Inquiry *inquiry)
{
    g_hash_table_unref(inquiry->testimonies);
    g_free(inquiry);
}

static void open_inquiry(ControllerMachine *machine, ModelPartition *partition)
{
    partition->inquiry = g_new(Inquiry, 1);
    *partition->inquiry = (Inquiry){.refused_epoch = partition->state.leader_epoch,
                                    .testimonies = g_hash_table_new_full(NULL, NULL, NULL, testimony_free)};
    g_hash_table_add(machine->patient_inquiries, partition);
    model_touch(machine, partition);
}

void inquiry_hear(ControllerMachine *machine, ModelPartition *partition, int32_t broker_id, const Testimony *testimony)
{
    Inquiry *inquiry = partition->inquiry;
    const PartitionState *state = &partition->state;
    if (inquiry && testimony->leader_epoch > inquiry->refused_epoch) {
        Testimony *copy = g_memdup2(testimony, sizeof *testimony);
        copy->epochs.items = g_memdup2(testimony->epochs.items, testimony->epochs.count * sizeof(TestifiedEpoch));
        g_hash_table_insert(inquiry->testimonies, GINT_TO_POINTER(broker_id), copy);
        model_touch(machine, partition);
    }
    /* If the epoch has moved on, so will the next answer. */
    if (inquiry || state->leader == NO_LEADER || testimony->leader_epoch != state->leader_epoch)
        return;
    if (state->leader == broker_id) {
        open_inquiry(machine, partition);
        return;
    }
    Intent *intent = model_touch(machine, partition);
    replica_list_add(&intent->distrusted, broker_id);
    intent->needs_new_epoch = true; /* so that it is told, even if the leader has taken it out of the ISR already */
}

void inquiry_forget_witness(ModelPartition *partition, int32_t broker_id)
{
    if (partition->inquiry)
        g_hash_table_remove(partition->inquiry->testimonies, GINT_TO_POINTER(broker_id));
}

void inquiry_count_round(ControllerMachine *machine)
{
    PartitionArray partitions = model_sorted(&machine->actions->arena, machine->patient_inquiries);
    FOR_EACH (partition, partitions) {
        if (++(*partition)->inquiry->rounds < PATIENT_ROUNDS)
            continue;
        g_hash_table_remove(machine->patient_inquiries, *partition);
        model_touch(machine, *partition);
    }
}

static Witness describe_witness(const ControllerMachine *machine, const ModelPartition *partition, int32_t id)
{
    /* The leader that refused has committed nothing, so those who left the ISR under it lack nothing. */
    Witness witness = {id, replica_list_contains(&partition->state.isr, id) ||
                               replica_list_contains(&partition->former_isr, id)};
    if (!model_replica_is_eligible(machine, partition, id))
        return witness;
    witness.testimony = g_hash_table_lookup(partition->inquiry->testimonies, GINT_TO_POINTER(id));
    if (witness.testimony)
        witness.presence = WITNESS_HEARD;
    else
        witness.presence = model_live_broker(machine, id)->is_mute ? WITNESS_MUTE : WITNESS_AWAITED;
    return witness;
}

static Witnesses list_witnesses(const ControllerMachine *machine, const ModelPartition *partition)
{
    Witnesses witnesses;
    ARENA_ARRAY_RESERVE(&machine->actions->arena, &witnesses, partition->assignment.replicas.count);
    FOR_EACH (id, partition->assignment.replicas)
        ARRAY_PUSH(&witnesses, describe_witness(machine, partition, *id));
    return witnesses;
}

static void append_testimony(GString *text, const Testimony *testimony)
{
    g_string_append_printf(text, "ends at offset %" PRId64, testimony->end_offset);
    if (testimony->standing == STANDING_UNSURE)
        g_string_append(text, " and may have lost more");
    else if (testimony->standing == STANDING_SHORT)
        g_string_append_printf(text, " though it had reached %" PRId64, testimony->committed_offset);
    else if (testimony->standing == STANDING_MISSING)
        g_string_append(text, " after it came back without its log");
}

static const char *summarise(const ControllerMachine *machine, const ModelPartition *partition)
{
    static const char *const silences[] = {
        [WITNESS_ABSENT] = "is away",
        [WITNESS_AWAITED] = "has not answered",
        [WITNESS_MUTE] = "is Apache Kafka, and cannot be asked",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    Witnesses witnesses = list_witnesses(machine, partition);
    FOR_EACH (witness, witnesses) {
        g_string_append_printf(text, "%s %d (%s) ", text->len ? "; broker" : "Broker", witness->id,
                               witness->is_member ? "was in sync" : "was not in sync");
        if (witness->testimony)
            append_testimony(text, witness->testimony);
        else
            g_string_append(text, silences[witness->presence]);
    }
    return arena_cstr(&machine->actions->arena, str_of(text->str));
}

Verdict inquiry_verdict(const ControllerMachine *machine, const ModelPartition *partition)
{
    bool is_patient = partition->inquiry->rounds < PATIENT_ROUNDS;
    Verdict verdict = verdict_reach(list_witnesses(machine, partition), is_patient);
    if (is_patient && verdict.finding == FINDING_INCOMPLETE)
        verdict.finding = FINDING_UNANSWERED;
    return verdict;
}

void inquiry_report_wait(ControllerMachine *machine, ModelPartition *partition, Finding finding)
{
    static const char *const causes[] = {
        [FINDING_UNANSWERED] = "a replica that has not answered may have records that the others lost",
        [FINDING_INCOMPLETE] = "a replica that cannot be asked may have records that the others lost",
        [FINDING_DIVERGED] = "its replicas differ, and none can show that it has the committed records",
        [FINDING_LOST] = "committed records are missing from all of its replicas",
        [FINDING_UNBACKED] = "a log is gone that may have held the only copy of some records",
    };
    Inquiry *inquiry = partition->inquiry;
    if (finding == inquiry->reported || (finding == FINDING_UNANSWERED && inquiry->rounds < PATIENT_ROUNDS))
        return;
    inquiry->reported = finding;
    model_note(machine, LEVEL_ERROR,
               "Partition %s-%d waits without a leader, because %s. %s. Bring back the broker or the disk. Or give up "
               "what is missing and elect the most complete replica: kafka-leader-election.sh --bootstrap-server "
               "HOST:PORT --election-type unclean --topic %s --partition %d",
               PARTITION_ARGS(partition), causes[finding], summarise(machine, partition), PARTITION_ARGS(partition));
}

void inquiry_close(ControllerMachine *machine, ModelPartition *partition, int32_t leader)
{
    bool is_proven = inquiry_verdict(machine, partition).finding == FINDING_PROVEN;
    bool is_routine = is_proven && !partition->inquiry->reported;
    FOR_EACH_MEMBER (Testimony, testimony, partition->inquiry->testimonies)
        is_routine &= testimony->standing <= STANDING_KILLED;
    machine->actions->unclean_elections += !is_proven;
    model_note(machine, is_routine ? LEVEL_DEBUG : LEVEL_WARN, "%s: %s-%d is now led by %d. %s%s",
               is_proven ? "Compared the replicas" : "Unclean election", PARTITION_ARGS(partition), leader,
               summarise(machine, partition), is_proven ? "" : ". Records may be lost");
    g_hash_table_remove(machine->patient_inquiries, partition);
    g_clear_pointer(&partition->inquiry, inquiry_free);
}
