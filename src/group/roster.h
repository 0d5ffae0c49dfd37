/* roster.h - a group's members, the ids it has offered to clients that are about to join, and the protocols that
 * the members have in common.
 *
 * Ownership  Copies what it is given, and owns the members.
 * Threads    One at a time.
 */
#pragma once

#include "base/list.h"
#include "protocol/messages.h"

typedef enum { AWAITS_NOTHING, AWAITS_JOIN_ANSWER, AWAITS_SYNC_ANSWER } MemberWait;

typedef struct Member {
    ListLink link;
    Str id;
    Str instance_id; /* null unless the member is static */
    Str client_id, client_host;
    JoinGroupProtocolArray protocols; /* the preferred one first */
    Bytes assignment;

    /* The rest is the machine's. */
    int32_t session_timeout_ms, rebalance_timeout_ms;
    int64_t expires_ms;
    bool is_new; /* it has yet to see a generation */
    bool owes_sync;
    MemberWait awaits;
    struct GroupCall *call; /* NULL if it awaits nothing, or has hung up */
} Member;

typedef struct {
    ListLink members; /* the oldest first */
    size_t count;
    size_t bytes; /* of the members' ids and metadata */

    /* Private. Each is NULL while it would be empty, since most groups have no members. */
    GHashTable *by_id, *by_instance, *offers, *tallies;
    uint64_t tally_round;
} Roster;

#define FOR_EACH_MEMBER(member, roster) LIST_FOR_EACH (Member, member, &(roster)->members, link)

void roster_init(Roster *roster);
void roster_clear(Roster *roster);

/* These return NULL if there is none. */
Member *roster_find(const Roster *roster, Str id);
Member *roster_find_instance(const Roster *roster, Str instance_id);
Member *roster_oldest(const Roster *roster);

/* Takes the member's ids and client from `identity`. Neither id may be in use. */
Member *roster_add(Roster *roster, const Member *identity);
void roster_remove(Roster *roster, Member *member);
void roster_rename(Roster *roster, Member *member, Str id);
void roster_set_protocols(Roster *roster, Member *member, JoinGroupProtocolArray protocols);

void member_set_assignment(Member *member, Bytes assignment);
bool member_has_protocols(const Member *member, JoinGroupProtocolArray protocols);
/* Empty if the member does not speak the protocol. */
Bytes member_metadata(const Member *member, Str protocol);

/* Whether every member speaks one and the same of these. */
bool roster_shares_any(const Roster *roster, JoinGroupProtocolArray protocols);
/* Of the protocols that all speak, the one that most prefer. There must be a member. The name is borrowed. */
Str roster_vote(Roster *roster);

void roster_offer(Roster *roster, Str id, int64_t expires_ms);
bool roster_has_offered(const Roster *roster, Str id);
/* False if the id was not on offer. */
bool roster_withdraw_offer(Roster *roster, Str id);
/* Withdraws those that are due, and returns when the next one is. */
int64_t roster_expire_offers(Roster *roster, int64_t now_ms);

static inline bool roster_has_offers(const Roster *roster)
{
    return roster->offers != NULL;
}
