/* transactions.h - what the files of kafka-transactions share.
 *
 * Ownership  What these return lives as long as the Inquiry.
 */
#pragma once

#include "tools/json_output.h"
#include "tools/leaders.h"
#include "tools/options.h"

enum { ITS_LEADER = -1 };

typedef struct {
    const Options *options;
    AdminClient *admin;
    Leaders *leaders;
    Arena *arena;
} Inquiry;

/* lookups.c */

typedef struct {
    TopicPartition name;
    ActiveProducer state;
} ProducerInPartition;

/* Adds ProducerInPartition to the array. `partitions` is sorted, and `broker_id` may be ITS_LEADER. */
bool inquire_producers(const Inquiry *inquiry, PositionArray partitions, int32_t broker_id, GArray *producers,
                       GError **error);

typedef struct {
    int32_t coordinator;
    ListedTransaction listed;
} KnownTransaction;

/* KnownTransaction, by coordinator and id. NULL on error. */
GArray *inquire_transactions(const Inquiry *inquiry, const ListTransactionsRequest *filter, GError **error);

/* NULL on error. An unknown id is no error, and shows in the error code. */
const DescribedTransaction *inquire_transaction(const Inquiry *inquiry, Str transactional_id, GError **error);

/* The partition that --topic and --partition name, which must exist. */
bool inquire_partition(const Inquiry *inquiry, TopicPartition *name, GError **error);
/* NULL, with an error, unless that broker is live. */
const MetadataBroker *inquire_broker(const Inquiry *inquiry, TopicPartition name, int32_t broker_id, GError **error);

/* report.c */

/* A list of these ends with {0}. */
typedef struct {
    const char *title, *key;
    const char *if_null;
} Field;

/* Takes `rows`, an array of arrays with a value for each field, and prints them as a table, or as --json asks. */
void inquiry_report(const Inquiry *inquiry, const Field *fields, json_t *rows);

/* views.c */
bool transactions_list(const Inquiry *inquiry, GError **error);
bool transactions_describe(const Inquiry *inquiry, GError **error);
bool transactions_describe_producers(const Inquiry *inquiry, GError **error);

/* hanging.c */
/* As inquire_producers(), but only those whose transaction hangs, and which have written nothing for that long. */
bool inquire_hanging(const Inquiry *inquiry, PositionArray partitions, int32_t broker_id, int64_t least_idle_ms,
                     GArray *hanging, GError **error);
bool transactions_find_hanging(const Inquiry *inquiry, GError **error);
bool transactions_abort(const Inquiry *inquiry, GError **error);
