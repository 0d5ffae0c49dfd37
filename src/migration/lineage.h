/* lineage.h - decides which protocol a broker speaks and whose defaults it keeps. README.md gives the rules.
 *
 * A pure function, so the broker and `odradek migrate check` cannot differ.
 */
#pragma once

#include "base/error.h"
#include "migration/evidence.h"

typedef struct {
    Lineage lineage;
    /* The evidence, as clauses that follow "because". They live in the arena. */
    const char *protocol_reason, *release_reason;
    bool is_lower_bound; /* no broker vouches for the protocol: the cluster may have spoken a later one */
} Verdict;

/* Where the evidence conflicts, fails with the line to add. `verdict` then holds the version of that line, if any. */
G_GNUC_WARN_UNUSED_RESULT
bool lineage_decide(const Evidence *evidence, Arena *arena, Verdict *verdict, GError **error);
