/* Testimony that arrives after the leader epoch has moved on. */
#include "controller/machine.h"
#include "protocol/standing.h"
#include "tests/unit/unit.h"

enum { FIRST_EPOCH = 5 };

/* A controller, and the state znode of its one partition. */
typedef struct {
    ControllerMachine *machine;
    PartitionState stored;
} Cluster;

static const BrokerInfo BROKERS[] = {{0}, {1}};

static void step(Cluster *cluster, ControllerEvent event)
{
    ControllerActions actions = {0};
    controller_machine_step(cluster->machine, &event, &actions);
    FOR_EACH (operation, actions.operations) {
        operation->outcome = operation->kind == OPERATION_READ_STATE ? OUTCOME_FOUND : OUTCOME_DONE;
        if (operation->kind == OPERATION_SET_STATE)
            cluster->stored = operation->state;
        else
            ck_assert_int_eq(operation->kind, OPERATION_READ_STATE);
        operation->state = cluster->stored;
    }
    if (actions.operations.count > 0)
        step(cluster, (ControllerEvent){CONTROLLER_OPERATIONS_DONE, .operations = actions.operations});
    arena_release(&actions.arena);
}

/* Broker 0 leads, and both are in sync. */
static Cluster take_over(void)
{
    MachineSettings settings = {.epoch = 1, .ibp = ibp_parse("2.4"), .inter_broker_listener = "PLAINTEXT"};
    Cluster cluster = {controller_machine_new(&settings), {.leader_epoch = FIRST_EPOCH, .isr = {2, {0, 1}}}};
    TopicFact topic = {STR("orders"), .content.partitions = {&(Assignment){cluster.stored.isr}, 1}};
    Observation seen = {&(BrokerInfoArray){(BrokerInfo *)BROKERS, 2}, {&topic, 1}};
    step(&cluster, (ControllerEvent){CONTROLLER_OBSERVED, .observation = &seen});
    return cluster;
}

static void testify(Cluster *cluster, int32_t broker_id, int32_t leader_epoch, int64_t end_offset)
{
    LeaderAndIsrPartitionResult result = {STR("orders"), .testimony = {.standing = STANDING_UNSURE,
                                                                       .leader_epoch = leader_epoch,
                                                                       .end_offset = end_offset,
                                                                       .min_insync_replicas = 1}};
    step(cluster, (ControllerEvent){
                      CONTROLLER_ORDER_ANSWERED, .order = &(Order){&BROKERS[broker_id], API_LEADER_AND_ISR},
                      .response = &(LeaderAndIsrResponse){.partition_errors = {&result, 1}, .gives_testimony = true}});
}

TEST(inquiry, an_answer_to_an_earlier_order_changes_nothing)
{
    Cluster cluster = take_over();
    testify(&cluster, 0, FIRST_EPOCH - 1, 10);
    testify(&cluster, 1, FIRST_EPOCH - 1, 10);
    ck_assert_int_eq(cluster.stored.leader_epoch, FIRST_EPOCH);

    testify(&cluster, 1, FIRST_EPOCH, 10);
    ck_assert_str_eq(replica_list_format(&cluster.stored.isr).text, "0");
    controller_machine_free(cluster.machine);
}

TEST(inquiry, what_a_replica_said_before_its_log_stood_still_is_not_compared)
{
    Cluster cluster = take_over();
    testify(&cluster, 0, FIRST_EPOCH, 10);
    testify(&cluster, 0, FIRST_EPOCH + 1, 10);
    testify(&cluster, 1, FIRST_EPOCH, 5);
    ck_assert_int_eq(cluster.stored.leader, NO_LEADER);

    testify(&cluster, 1, FIRST_EPOCH + 1, 20);
    ck_assert_int_eq(cluster.stored.leader, 1);
    controller_machine_free(cluster.machine);
}
