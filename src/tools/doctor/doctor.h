/* doctor.h - one examination of a cluster, and the parts that make it. None of them changes anything.
 *
 * Ownership  Everything lives in the examination's arena.
 */
#pragma once

#include "tools/approach.h"
#include "tools/leaders.h"
#include "zk/reads.h"

typedef struct {
    const char *kind;    /* for scripts: "stuck-deletion" */
    const char *subject; /* a problem is reported only if a second examination finds the same kind and subject */
    const char *problem, *remedy;
    bool needs_patience; /* and only if it is still found after --stuck-after */
} Finding;

/* A registered broker that has answered. */
typedef struct {
    const Peer *peer;
    MetadataBroker address;
    const DescribeLogDirsResponse *disks; /* or NULL */
} Patient;

typedef struct {
    Approach *approach;
    const BrokerConfig *config; /* of this machine's broker, or NULL */
    int64_t stuck_after_ms, least_free_percent;

    Arena arena;
    ClusterState state;
    AdminClient *admin; /* NULL if no broker has answered */
    ARRAY_OF(Patient) patients;
    ZkNodeArray deletions; /* the markers */
    GArray *findings;      /* of Finding */
    GPtrArray *omissions;  /* a sentence for each thing that could not be checked */
} Examination;

/* For the texts of a finding. */
#define SAY(exam, ...) arena_printf(&(exam)->arena, __VA_ARGS__).data

static inline void doctor_find(Examination *exam, Finding finding)
{
    g_array_append_val(exam->findings, finding);
}

/* Takes the error, and clears it. */
void doctor_omit(Examination *exam, const char *what, GError **error);

bool doctor_is_being_deleted(const Examination *exam, Str topic);

/* Counts names, and keeps the first few for a sentence. Zeroed, it is empty. */
typedef struct {
    size_t count;
    const char *first_few;
} Tally;

void tally_add(Examination *exam, Tally *tally, const char *name);
void tally_add_partition(Examination *exam, Tally *tally, TopicPartition name);
/* "a-0, a-1, a-2 and 7 more" */
const char *tally_text(Examination *exam, const Tally *tally);

/* brokers.c. This one comes first, and finds the patients. */
void examine_brokers(Examination *exam);
/* partitions.c */
void examine_partitions(Examination *exam);
/* chores.c: deletions and reassignments */
G_GNUC_WARN_UNUSED_RESULT
bool examine_chores(Examination *exam, GError **error);
/* transactions.c */
void examine_transactions(Examination *exam);
/* disks.c */
void examine_disks(Examination *exam);
void doctor_judge_room(Examination *exam, int32_t broker_id, Str path, int64_t total_bytes, int64_t usable_bytes);
/* machine.c. Only with a config. */
void examine_machine(Examination *exam);
