/* stop_replica.c - StopReplica (key 5), v0-v4. v1 groups partitions by topic. From v3 each has its own leader epoch,
 * and says for itself whether it is to be deleted. */
#include "api/handlers.h"

#include "api/order_request.h"

static StopOrders read_orders(Arena *arena, const StopReplicaRequest *in)
{
    size_t count = in->ungrouped_partitions.count;
    FOR_EACH (topic, in->topics)
        count += topic->partition_indexes.count;
    FOR_EACH (topic, in->topic_states)
        count += topic->partition_states.count;

    StopOrders orders;
    ARENA_ARRAY_RESERVE(arena, &orders, count);
    FOR_EACH (given, in->ungrouped_partitions)
        ARRAY_PUSH(&orders, (StopOrder){{given->topic_name, given->partition_index}, NO_EPOCH, in->delete_partitions});
    FOR_EACH (topic, in->topics)
        FOR_EACH (index, topic->partition_indexes)
            ARRAY_PUSH(&orders, (StopOrder){{topic->name, *index}, NO_EPOCH, in->delete_partitions});
    FOR_EACH (topic, in->topic_states)
        FOR_EACH (given, topic->partition_states)
            ARRAY_PUSH(
                &orders,
                (StopOrder){{topic->topic_name, given->partition_index}, given->leader_epoch, given->delete_partition});
    return orders;
}

static void report(Request *req, StopOrders orders, StopReplicaResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->partition_errors, orders.count);
    FOR_EACH (order, orders)
        ARRAY_PUSH(&out->partition_errors, (StopReplicaPartitionResult){order->name.topic, order->name.partition,
                                                                        out->error_code ?: order->result});
}

void handle_stop_replica(Request *req, const StopReplicaRequest *in, StopReplicaResponse *out)
{
    StopOrders orders = read_orders(req->arena, in);
    OrderSource source = ORDER_SOURCE(req, in);
    out->error_code = hang_up_if_overtaken(req, replicas_stop_some(req->services->replicas, source, orders));
    if (out->error_code == KAFKA_NONE)
        report(req, orders, out);
}

void refuse_stop_replica(Request *req, const StopReplicaRequest *in, KafkaError error, StopReplicaResponse *out)
{
    out->error_code = error;
    report(req, read_orders(req->arena, in), out);
}
