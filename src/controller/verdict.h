/* verdict.h - which replica may lead, judged by what each says of its log, or why none may. Pure.
 *
 * A member is a replica that had every committed record before it went down, as those of the ISR did. Whatever is left
 * of a member's log is a beginning of that. So a log that parts from it has no more of the committed records, and a log
 * that continues it has no fewer.
 */
#pragma once

#include "protocol/partition_state.h"
#include "protocol/standing.h"

typedef struct {
    int32_t id;
    bool is_member;
    enum {
        WITNESS_ABSENT,
        WITNESS_AWAITED,
        WITNESS_MUTE, /* a Java broker */
        WITNESS_HEARD,
    } presence;
    const Testimony *testimony; /* if it is heard */
} Witness;

typedef ARRAY_OF(Witness) Witnesses;

typedef enum {
    FINDING_PROVEN,
    FINDING_UNANSWERED, /* a broker that is live has yet to answer */
    FINDING_INCOMPLETE, /* a replica that cannot be asked may have more */
    FINDING_DIVERGED,   /* two logs continue the members' in different ways */
    FINDING_LOST,       /* no replica reaches what was known to be committed */
    FINDING_UNBACKED,   /* records may have been committed that only the missing logs had */
} Finding;

typedef struct {
    Finding finding;
    int32_t best; /* the one to elect, if need be without proof; NO_LEADER if all are absent */
} Verdict;

/* The earlier witness wins a tie. Once patience is over, a member that was only killed is taken at its word. */
Verdict verdict_reach(Witnesses witnesses, bool is_patient);
