#include "cluster/placement.h"

#include "base/sort.h"

/* A broker's place in the arrangement: the first brokers of all racks, then the second ones, and so on. */
typedef struct {
    size_t turn, rack;
    const BrokerInfo *broker;
} Seat;

static int compare_by_rack(const void *a, const void *b)
{
    const BrokerInfo *one = ((const Seat *)a)->broker;
    const BrokerInfo *other = ((const Seat *)b)->broker;
    return g_strcmp0(one->rack, other->rack) ?: compare_numbers(one->id, other->id);
}

static int compare_by_turn(const void *a, const void *b)
{
    const Seat *one = a;
    const Seat *other = b;
    return compare_numbers(one->turn, other->turn) ?: compare_by_rack(a, b);
}

static void arrange(Placement *placement, Arena *arena, BrokerInfoArray brokers)
{
    Seat *seats = ARENA_NEW_ARRAY(arena, Seat, brokers.count);
    for (size_t i = 0; i < brokers.count; i++)
        seats[i].broker = &brokers.items[i];
    qsort(seats, brokers.count, sizeof *seats, compare_by_rack);
    for (size_t i = 1; i < brokers.count; i++) {
        bool shares_rack = g_strcmp0(seats[i].broker->rack, seats[i - 1].broker->rack) == 0;
        seats[i].turn = shares_rack ? seats[i - 1].turn + 1 : 0;
        seats[i].rack = seats[i - 1].rack + !shares_rack;
    }
    placement->rack_count = seats[brokers.count - 1].rack + 1;

    qsort(seats, brokers.count, sizeof *seats, compare_by_turn);
    ARENA_ARRAY_INIT(arena, &placement->brokers, brokers.count);
    placement->racks = ARENA_NEW_ARRAY(arena, size_t, brokers.count);
    for (size_t i = 0; i < brokers.count; i++) {
        placement->brokers.items[i] = *seats[i].broker;
        placement->racks[i] = seats[i].rack;
    }
}

Refusal placement_init(Placement *placement, Arena *arena, BrokerInfoArray brokers, int32_t replication_factor)
{
    if (replication_factor <= 0)
        return REFUSE(arena, KAFKA_INVALID_REPLICATION_FACTOR, "Replication factor must be larger than 0.");
    if ((size_t)replication_factor > brokers.count)
        return REFUSE(arena, KAFKA_INVALID_REPLICATION_FACTOR,
                      "Replication factor: %d larger than available brokers: %zu.", replication_factor, brokers.count);
    if (replication_factor > MAX_REPLICAS)
        return REFUSE(arena, KAFKA_INVALID_REPLICATION_FACTOR, "Replication factor: %d larger than the limit: %d.",
                      replication_factor, MAX_REPLICAS);
    FOR_EACH (broker, brokers)
        if (!broker->rack != !brokers.items[0].rack)
            return REFUSE(arena, KAFKA_UNKNOWN_SERVER_ERROR,
                          "Not all brokers have rack information. Set broker.rack on all of them or on none, or "
                          "assign the replicas yourself.");

    *placement = (Placement){.replication_factor = replication_factor,
                             .first_leader = g_random_int() % brokers.count,
                             .first_stride = g_random_int() % brokers.count};
    arrange(placement, arena, brokers);
    return ACCEPTED;
}

void placement_continue(Placement *placement, int32_t first_leader_id)
{
    for (size_t i = 0; i < placement->brokers.count; i++)
        if (placement->brokers.items[i].id == first_leader_id)
            placement->first_leader = placement->first_stride = i;
}

ReplicaList placement_replicas(const Placement *placement, int32_t partition)
{
    size_t count = placement->brokers.count;
    size_t leader = (placement->first_leader + partition) % count;
    ReplicaList replicas = {1, {placement->brokers.items[leader].id}};
    ReplicaList racks = {1, {(int32_t)placement->racks[leader]}};

    /* The search for followers goes round the other brokers, and starts further on each time a broker leads again. */
    size_t step = (placement->first_stride + partition / count) * placement->rack_count;
    for (; replicas.count < placement->replication_factor; step++) {
        size_t candidate = (leader + 1 + step % (count - 1)) % count;
        int32_t rack = (int32_t)placement->racks[candidate];
        if (replica_list_contains(&racks, rack) && (size_t)racks.count < placement->rack_count)
            continue;
        replica_list_add(&replicas, placement->brokers.items[candidate].id);
        replica_list_add(&racks, rack);
    }
    return replicas;
}
