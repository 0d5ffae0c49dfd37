/* jobs.h - the parts of the machine, one file each. Private to the machine.
 *
 * A function named *_ask_* adds operations to the step's actions, and one named *_done takes an outcome.
 */
#pragma once

#include "controller/model.h"
#include "controller/verdict.h"

/* brokers.c */
void brokers_observe(ControllerMachine *machine, const BrokerInfoArray *registrations);
/* Brings in the new lives of brokers that bounced, once their old ones are dealt with. */
void brokers_admit_bounced(ControllerMachine *machine);
void brokers_probe_log_dirs(ControllerMachine *machine, int32_t broker_id);
void brokers_leader_and_isr_answered(ControllerMachine *machine, ModelBroker *broker,
                                     const LeaderAndIsrResponse *response);
void brokers_begin_shutdown(ControllerMachine *machine, const ControllerCall *call);
void brokers_answer_shutdown(ControllerMachine *machine, const ControllerCall *call);
void brokers_check_producer_id_request(ControllerMachine *machine, const ControllerCall *call);

/* topics.c */
void topics_observe(ControllerMachine *machine, const TopicFact *fact);
void topics_give_spare_id(ControllerMachine *machine, ModelTopic *topic);
void topics_ask_to_store(ControllerMachine *machine);
void topics_store_done(ControllerMachine *machine, const Operation *operation);

/* partitions.c */
void partitions_ask_to_reconcile(ControllerMachine *machine);
void partitions_operation_done(ControllerMachine *machine, const Operation *operation);

/* elections.c */
/* What `state` should become under `assignment`, with no unclean election and its epochs left alone. */
PartitionState elections_decide(const ControllerMachine *machine, const ModelPartition *partition,
                                const Assignment *assignment, PartitionState state);
/* In the order of the assignment. */
ReplicaList elections_eligible(const ControllerMachine *machine, const ModelPartition *partition,
                               const Assignment *assignment);
void elections_observe_preferred(ControllerMachine *machine, TopicPartitionArray names);
void elections_balance(ControllerMachine *machine);
void elections_begin(ControllerMachine *machine, const ControllerCall *call);
void elections_answer(ControllerMachine *machine, const ControllerCall *call);

/* inquiry.c */
void inquiry_hear(ControllerMachine *machine, ModelPartition *partition, int32_t broker_id, const Testimony *testimony);
void inquiry_forget_witness(ModelPartition *partition, int32_t broker_id);
void inquiry_count_round(ControllerMachine *machine);
/* These three need one to be open. */
Verdict inquiry_verdict(const ControllerMachine *machine, const ModelPartition *partition);
void inquiry_report_wait(ControllerMachine *machine, ModelPartition *partition, Finding finding);
void inquiry_close(ControllerMachine *machine, ModelPartition *partition, int32_t leader);
void inquiry_free(Inquiry *inquiry);

/* isr_changes.c */
void isr_changes_begin(ControllerMachine *machine, const ControllerCall *call);
/* Answers the partition's proposal and drops it, unless the state znode must be written first. */
void isr_changes_judge(ControllerMachine *machine, ModelPartition *partition);
void isr_changes_answer(ControllerMachine *machine, ModelPartition *partition, KafkaError error);

/* reassignment.c */
/* The assignment that the partition should have now. */
Assignment reassignment_plan(ControllerMachine *machine, ModelPartition *partition);
/* Puts the planned assignment into effect. */
void reassignment_stored(ControllerMachine *machine, ModelPartition *partition);
void reassignment_refuse(ControllerMachine *machine, ModelPartition *partition, KafkaError error);
void reassignment_observe(ControllerMachine *machine, ZnodeReassignments entries, int32_t version);
void reassignment_ask_to_trim_listing(ControllerMachine *machine);
void reassignment_trim_done(ControllerMachine *machine, const Operation *operation);

/* reassignment_calls.c */
void reassignment_begin(ControllerMachine *machine, const ControllerCall *call);
void reassignment_answer(ControllerMachine *machine, const ControllerCall *call);
void reassignment_list(ControllerMachine *machine, const ControllerCall *call);

typedef struct {
    KafkaError error;
    Str message;
} Refusal;

/* reassignment.c, for both ways of asking. A null `target` cancels. The message lives in the arena. */
Refusal reassignment_request(ControllerMachine *machine, TopicPartition name, Int32Array target, Arena *arena);

/* deletion.c */
void deletion_observe(ControllerMachine *machine, StrArray markers);
void deletion_ask_to_advance(ControllerMachine *machine);
void deletion_done(ControllerMachine *machine, const Operation *operation);
void deletion_answered(ControllerMachine *machine, ModelBroker *broker, const StopReplicaResponse *response);
void deletion_note_absence(ControllerMachine *machine, const ModelBroker *broker);
void deletion_resend(ModelBroker *broker);
void deletion_retry(ControllerMachine *machine);
bool deletion_wants_retry(const ControllerMachine *machine);

/* orders.c */
void orders_issue(ControllerMachine *machine);
