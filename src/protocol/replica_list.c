#include "protocol/replica_list.h"

bool replica_list_contains(const ReplicaList *list, int32_t broker_id)
{
    FOR_EACH (id, *list)
        if (*id == broker_id)
            return true;
    return false;
}

bool replica_list_covers(const ReplicaList *list, const ReplicaList *subset)
{
    return replica_list_minus(subset, list).count == 0;
}

bool replica_list_equal(const ReplicaList *a, const ReplicaList *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

bool replica_list_add(ReplicaList *list, int32_t broker_id)
{
    if (replica_list_contains(list, broker_id))
        return true;
    if (list->count == MAX_REPLICAS)
        return false;
    list->items[list->count++] = broker_id;
    return true;
}

void replica_list_remove(ReplicaList *list, int32_t broker_id)
{
    *list = replica_list_minus(list, &(ReplicaList){1, {broker_id}});
}

ReplicaList replica_list_minus(const ReplicaList *list, const ReplicaList *removed)
{
    ReplicaList rest = {0};
    FOR_EACH (id, *list)
        if (!replica_list_contains(removed, *id))
            rest.items[rest.count++] = *id;
    return rest;
}

bool replica_list_from_array(Int32Array ids, ReplicaList *list)
{
    *list = (ReplicaList){0};
    FOR_EACH (id, ids)
        if (!replica_list_add(list, *id))
            return false;
    return true;
}

Int32Array replica_list_to_array(Arena *arena, const ReplicaList *list)
{
    return (Int32Array){arena_copy(arena, list->items, list->count * sizeof *list->items), list->count};
}

ReplicaListText replica_list_format(const ReplicaList *list)
{
    ReplicaListText result = {""};
    size_t length = 0;
    FOR_EACH (id, *list)
        length += g_snprintf(result.text + length, sizeof result.text - length, length ? ",%d" : "%d", *id);
    return result;
}
