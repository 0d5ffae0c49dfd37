#include "group/roster.h"

#include "base/clock.h"
#include "base/invariant.h"

typedef struct {
    Str id;
    int64_t expires_ms;
} Offer;

typedef struct {
    Str protocol;
    size_t speakers, votes;
    uint64_t round; /* the last in which it was counted */
} Tally;

/* An Offer or a Tally: both start with the name that they own. */
static void free_named(void *item)
{
    str_free(item);
    g_free(item);
}

static void *look_up(GHashTable *table, Str key)
{
    return table ? g_hash_table_lookup(table, &key) : NULL;
}

static void enter(GHashTable **table, Str *key, void *item, GDestroyNotify free_item)
{
    if (!*table)
        *table = g_hash_table_new_full(str_key_hash, str_key_equal, NULL, free_item);
    g_hash_table_replace(*table, key, item);
}

static void drop_if_empty(GHashTable **table)
{
    if (*table && g_hash_table_size(*table) == 0)
        g_clear_pointer(table, g_hash_table_unref);
}

static bool strike(GHashTable **table, Str key)
{
    bool was_there = *table && g_hash_table_remove(*table, &key);
    drop_if_empty(table);
    return was_there;
}

static size_t weight(const Member *member)
{
    size_t bytes = sizeof *member + member->id.size + member->instance_id.size + member->client_id.size;
    FOR_EACH (protocol, member->protocols)
        bytes += sizeof *protocol + protocol->name.size + protocol->metadata.size;
    return bytes;
}

/* A member counts once for a protocol, however often it lists it. */
static void count_protocols(Roster *roster, const Member *member, int change)
{
    roster->tally_round++;
    FOR_EACH (protocol, member->protocols) {
        Tally *tally = look_up(roster->tallies, protocol->name);
        if (!tally && change > 0) {
            tally = g_new0(Tally, 1);
            tally->protocol = str_copy(protocol->name);
            enter(&roster->tallies, &tally->protocol, tally, free_named);
        }
        if (!tally || tally->round == roster->tally_round)
            continue;
        tally->round = roster->tally_round;
        tally->speakers += change;
        if (tally->speakers == 0)
            strike(&roster->tallies, protocol->name);
    }
}

void roster_init(Roster *roster)
{
    *roster = (Roster){0};
    list_init(&roster->members);
}

void roster_clear(Roster *roster)
{
    FOR_EACH_MEMBER (member, roster)
        roster_remove(roster, member);
    g_clear_pointer(&roster->offers, g_hash_table_unref);
}

Member *roster_find(const Roster *roster, Str id)
{
    return look_up(roster->by_id, id);
}

Member *roster_find_instance(const Roster *roster, Str instance_id)
{
    return instance_id.data ? look_up(roster->by_instance, instance_id) : NULL;
}

Member *roster_oldest(const Roster *roster)
{
    return roster->count > 0 ? CONTAINER_OF(roster->members.next, Member, link) : NULL;
}

Member *roster_add(Roster *roster, const Member *identity)
{
    INVARIANT(!roster_find(roster, identity->id) && !roster_find_instance(roster, identity->instance_id));
    Member *member = g_new(Member, 1);
    *member = (Member){.id = str_copy(identity->id),
                       .instance_id = str_copy(identity->instance_id),
                       .client_id = str_copy(identity->client_id),
                       .client_host = str_copy(identity->client_host)};
    list_append(&roster->members, &member->link);
    roster->count++;
    roster->bytes += weight(member);
    enter(&roster->by_id, &member->id, member, NULL);
    if (member->instance_id.data)
        enter(&roster->by_instance, &member->instance_id, member, NULL);
    return member;
}

void roster_remove(Roster *roster, Member *member)
{
    roster_set_protocols(roster, member, (JoinGroupProtocolArray){0});
    strike(&roster->by_id, member->id);
    if (member->instance_id.data)
        strike(&roster->by_instance, member->instance_id);
    list_unlink(&member->link);
    roster->count--;
    roster->bytes -= weight(member);

    member_set_assignment(member, (Bytes){0});
    str_free(&member->id);
    str_free(&member->instance_id);
    str_free(&member->client_id);
    str_free(&member->client_host);
    g_free(member);
}

void roster_rename(Roster *roster, Member *member, Str id)
{
    roster->bytes += id.size - member->id.size;
    strike(&roster->by_id, member->id);
    str_free(&member->id);
    member->id = str_copy(id);
    enter(&roster->by_id, &member->id, member, NULL);
}

static const void *pack(uint8_t **next, const void *data, size_t size)
{
    uint8_t *packed = *next;
    if (size > 0)
        *next = mempcpy(packed, data, size);
    return packed;
}

/* The array and all that it points to are one allocation. */
static JoinGroupProtocolArray copy_protocols(JoinGroupProtocolArray protocols)
{
    size_t size = 0;
    FOR_EACH (protocol, protocols)
        size += sizeof *protocol + protocol->name.size + protocol->metadata.size;
    if (size == 0)
        return (JoinGroupProtocolArray){0};

    JoinGroupProtocolArray copy = {g_malloc(size)};
    uint8_t *next = (uint8_t *)(copy.items + protocols.count);
    FOR_EACH (protocol, protocols) {
        Str name = {pack(&next, protocol->name.data, protocol->name.size), protocol->name.size};
        Bytes metadata = {pack(&next, protocol->metadata.data, protocol->metadata.size), protocol->metadata.size};
        ARRAY_PUSH(&copy, (JoinGroupProtocol){name, metadata});
    }
    return copy;
}

void roster_set_protocols(Roster *roster, Member *member, JoinGroupProtocolArray protocols)
{
    count_protocols(roster, member, -1);
    roster->bytes -= weight(member);
    g_free(member->protocols.items);
    member->protocols = copy_protocols(protocols);
    roster->bytes += weight(member);
    count_protocols(roster, member, 1);
}

void member_set_assignment(Member *member, Bytes assignment)
{
    g_free((void *)member->assignment.data);
    member->assignment = (Bytes){g_memdup2(assignment.data, assignment.size), assignment.size};
}

bool member_has_protocols(const Member *member, JoinGroupProtocolArray protocols)
{
    if (member->protocols.count != protocols.count)
        return false;
    for (size_t i = 0; i < protocols.count; i++) {
        const JoinGroupProtocol *had = &member->protocols.items[i];
        Bytes metadata = protocols.items[i].metadata;
        if (!str_equal(had->name, protocols.items[i].name) || had->metadata.size != metadata.size ||
            (metadata.size > 0 && memcmp(had->metadata.data, metadata.data, metadata.size) != 0))
            return false;
    }
    return true;
}

Bytes member_metadata(const Member *member, Str protocol)
{
    FOR_EACH (spoken, member->protocols)
        if (str_equal(spoken->name, protocol))
            return spoken->metadata;
    return (Bytes){0};
}

static Tally *first_shared(const Roster *roster, JoinGroupProtocolArray protocols)
{
    FOR_EACH (protocol, protocols) {
        Tally *tally = look_up(roster->tallies, protocol->name);
        if (tally && tally->speakers == roster->count)
            return tally;
    }
    return NULL;
}

bool roster_shares_any(const Roster *roster, JoinGroupProtocolArray protocols)
{
    return roster->count == 0 ? protocols.count > 0 : first_shared(roster, protocols) != NULL;
}

Str roster_vote(Roster *roster)
{
    const Tally *winner = NULL;
    roster->tally_round++;
    FOR_EACH_MEMBER (member, roster) {
        Tally *choice = first_shared(roster, member->protocols);
        INVARIANT(choice);
        choice->votes = choice->round == roster->tally_round ? choice->votes + 1 : 1;
        choice->round = roster->tally_round;
        if (!winner || choice->votes > winner->votes)
            winner = choice;
    }
    INVARIANT(winner);
    return winner->protocol;
}

void roster_offer(Roster *roster, Str id, int64_t expires_ms)
{
    Offer *offer = g_new(Offer, 1);
    *offer = (Offer){str_copy(id), expires_ms};
    enter(&roster->offers, &offer->id, offer, free_named);
}

bool roster_has_offered(const Roster *roster, Str id)
{
    return look_up(roster->offers, id) != NULL;
}

bool roster_withdraw_offer(Roster *roster, Str id)
{
    return strike(&roster->offers, id);
}

int64_t roster_expire_offers(Roster *roster, int64_t now_ms)
{
    int64_t next_ms = NO_DEADLINE;
    if (!roster->offers)
        return next_ms;
    GHashTableIter offers;
    g_hash_table_iter_init(&offers, roster->offers);
    for (Offer *offer; g_hash_table_iter_next(&offers, NULL, (void **)&offer);) {
        if (offer->expires_ms <= now_ms)
            g_hash_table_iter_remove(&offers);
        else
            next_ms = MIN(next_ms, offer->expires_ms);
    }
    drop_if_empty(&roster->offers);
    return next_ms;
}
