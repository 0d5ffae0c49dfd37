/* leader_and_isr.c - LeaderAndIsr (key 4), v0-v7. v2 groups partitions by topic, and v5 answers by topic id. */
#include "api/handlers.h"

#include "api/order_request.h"

static RoleOrder read_order(Str topic, Uuid topic_id, const LeaderAndIsrPartition *given)
{
    RoleOrder order = {.name = {topic, given->partition_index},
                       .topic_id = topic_id,
                       .state = {.leader = given->leader,
                                 .leader_epoch = given->leader_epoch,
                                 .partition_epoch = given->partition_epoch,
                                 .controller_epoch = given->controller_epoch,
                                 .is_recovering = given->leader_recovery_state != 0},
                       .adding_count = (int32_t)MIN(given->adding_replicas.count, MAX_REPLICAS),
                       .is_new = given->is_new,
                       .is_chosen = given->is_chosen};
    if (!replica_list_from_array(given->replicas, &order.replicas) ||
        !replica_list_from_array(given->isr, &order.state.isr))
        order.result = KAFKA_INVALID_REPLICA_ASSIGNMENT;
    return order;
}

static RoleOrders read_orders(Arena *arena, const LeaderAndIsrRequest *in)
{
    size_t count = in->ungrouped_partition_states.count;
    FOR_EACH (topic, in->topic_states)
        count += topic->partition_states.count;

    RoleOrders orders;
    ARENA_ARRAY_RESERVE(arena, &orders, count);
    FOR_EACH (given, in->ungrouped_partition_states)
        ARRAY_PUSH(&orders, read_order(given->topic_name, (Uuid){0}, given));
    FOR_EACH (topic, in->topic_states)
        FOR_EACH (given, topic->partition_states)
            ARRAY_PUSH(&orders, read_order(topic->topic_name, topic->topic_id, given));
    return orders;
}

static void report(Request *req, const LeaderAndIsrRequest *in, RoleOrders orders, LeaderAndIsrResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->partition_errors, orders.count);
    FOR_EACH (order, orders)
        ARRAY_PUSH(&out->partition_errors,
                   (LeaderAndIsrPartitionResult){order->name.topic, order->name.partition,
                                                 out->error_code ?: order->result, order->testimony});
    /* The newer layout is the same results, cut into runs. */
    LeaderAndIsrPartitionResult *run = out->partition_errors.items;
    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topic_states.count);
    FOR_EACH (topic, in->topic_states) {
        if (topic->partition_states.count == 0)
            continue;
        ARRAY_PUSH(&out->topics, (LeaderAndIsrTopicResult){topic->topic_id, {run, topic->partition_states.count}});
        run += topic->partition_states.count;
    }
}

void handle_leader_and_isr(Request *req, const LeaderAndIsrRequest *in, LeaderAndIsrResponse *out)
{
    RoleOrders orders = read_orders(req->arena, in);
    OrderSource source = ORDER_SOURCE(req, in);
    source.hears_testimony = in->hears_testimony;
    out->error_code =
        hang_up_if_overtaken(req, replicas_take_roles(req->services->replicas, source, orders, req->arena));
    out->gives_testimony = in->hears_testimony;
    report(req, in, orders, out);
}

void refuse_leader_and_isr(Request *req, const LeaderAndIsrRequest *in, KafkaError error, LeaderAndIsrResponse *out)
{
    out->error_code = error;
    report(req, in, read_orders(req->arena, in), out);
}
