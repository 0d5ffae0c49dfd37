/* replica_list.h - an ordered list of broker ids that is passed by value: an assignment, or an ISR. */
#pragma once

#include "base/arena.h"

/* The most replicas that one partition can have, those that a reassignment is adding included. */
enum { MAX_REPLICAS = 32 };

typedef struct {
    int32_t count;
    int32_t items[MAX_REPLICAS];
} ReplicaList;

typedef struct {
    char text[MAX_REPLICAS * 12 + 1];
} ReplicaListText;

bool replica_list_contains(const ReplicaList *list, int32_t broker_id);
/* Whether every member of `subset` is in `list`. */
bool replica_list_covers(const ReplicaList *list, const ReplicaList *subset);
/* The same ids in the same order. */
bool replica_list_equal(const ReplicaList *a, const ReplicaList *b);

/* Appends the id unless it is there. False if the list is full. */
bool replica_list_add(ReplicaList *list, int32_t broker_id);
void replica_list_remove(ReplicaList *list, int32_t broker_id);
ReplicaList replica_list_minus(const ReplicaList *list, const ReplicaList *removed);

/* False if there are more than MAX_REPLICAS different ids. Repeated ids are dropped. */
G_GNUC_WARN_UNUSED_RESULT
bool replica_list_from_array(Int32Array ids, ReplicaList *list);
Int32Array replica_list_to_array(Arena *arena, const ReplicaList *list);

/* "1,2,3" */
ReplicaListText replica_list_format(const ReplicaList *list);
