/* positions.h - partitions, each with an offset. The functions that take an array expect it sorted. */
#pragma once

#include "protocol/topic.h"

enum { NO_OFFSET = -1 };

typedef struct {
    TopicPartition name;
    int64_t offset;
} Position;

typedef ARRAY_OF(Position) PositionArray;
typedef ARRAY_OF(PositionArray) PositionsByTopic;

/* For an array that only this function has filled, starting from zero. */
void positions_add(Arena *arena, PositionArray *positions, TopicPartition name, int64_t offset);

/* By topic and partition. Of those with the same name, the last one stays. */
void positions_sort(PositionArray *positions);

/* NULL if it is not there. */
Position *positions_find(PositionArray positions, TopicPartition name);
int64_t positions_offset_of(PositionArray positions, TopicPartition name);

/* The same partitions, with no offsets. */
PositionArray positions_blank_copy(Arena *arena, PositionArray positions);

/* Slices of `positions`, one for each topic. */
PositionsByTopic positions_by_topic(Arena *arena, PositionArray positions);
