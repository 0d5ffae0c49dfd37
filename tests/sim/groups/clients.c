/* clients.c - consumers: they join, sync, and then send heartbeats and commit what they have been assigned. */
#include "tests/sim/groups/world.h"

enum { TURN_MS = 500 };

typedef struct __attribute__((packed)) {
    int32_t generation;
    uint8_t partitions;
} Share;

static MemberClaim claim_of(const Client *client)
{
    return (MemberClaim){client->member_id, client->instance_id, client->generation};
}

static GroupCall *begin_exchange(Client *client)
{
    Exchange *exchange = HISTORY_NEW(Exchange, .client = client, .life = client->life, .sent_ms = agenda_now_ms());
    exchange->call.arena = &history_arena;
    if (client->activity == JOINING)
        exchange->call.joined = &exchange->joined;
    else
        exchange->call.synced = &exchange->synced;
    client->waiting = exchange;
    return &exchange->call;
}

static void join(Client *client)
{
    Bytes metadata = {&client->metadata, 1};
    /* All speak both: the stored group names only the chosen protocol, so after a move it takes no client without. */
    Str names[] = {STR("sticky"), STR("range")};
    JoinGroupProtocol protocols[] = {{names[client->metadata % 2], metadata},
                                     {names[1 - client->metadata % 2], metadata}};
    JoinGroupRequest request = {.session_timeout_ms = SESSION_TIMEOUT_MS,
                                .rebalance_timeout_ms = REBALANCE_TIMEOUT_MS,
                                .member_id = client->member_id,
                                .group_instance_id = client->instance_id,
                                .protocol_type = STR("consumer"),
                                .protocols = {protocols, G_N_ELEMENTS(protocols)}};
    Joining joining = {&request, arena_printf(&history_arena, "client%d", client->index), STR("/host"),
                       client->is_modern, client->is_modern};
    for (size_t i = 0; i < sizeof joining.random.bytes; i++)
        joining.random.bytes[i] = random_between(0, UINT8_MAX);
    if (client->member_id.size == 0 && roster_find_instance(&world.group->roster, client->instance_id))
        history_count(INSTANCES_REPLACED);
    driver_step((GroupEvent){GROUP_JOIN, .call = begin_exchange(client), .joining = &joining});
}

static void sync_up(Client *client)
{
    SyncGroupRequest request = {
        .generation_id = client->generation, .member_id = client->member_id, .group_instance_id = client->instance_id};
    size_t count = client->to_assign.count;
    size_t turn = random_between(0, MAX_CLIENTS);
    ARENA_ARRAY_RESERVE(&history_arena, &request.assignments, count);
    FOR_EACH (member, client->to_assign) {
        Share *share = HISTORY_NEW(Share, client->generation);
        for (size_t partition = turn++ % count; partition < PARTITION_COUNT; partition += count)
            share->partitions |= 1 << partition;
        ARRAY_PUSH(&request.assignments, (SyncGroupAssignment){member->member_id, {(uint8_t *)share, sizeof *share}});
    }
    driver_step((GroupEvent){GROUP_SYNC, .call = begin_exchange(client), .sync = &request});
}

static void recover(Client *client, KafkaError error)
{
    TRACE("client%d is told %s", client->index, kafka_error_name(error));
    if (error == KAFKA_UNKNOWN_MEMBER_ID)
        history_count(MEMBERS_PUT_OUT);
    if (error == KAFKA_UNKNOWN_MEMBER_ID || error == KAFKA_FENCED_INSTANCE_ID || error == KAFKA_GROUP_MAX_SIZE_REACHED)
        client->member_id = STR("");
    client->activity = JOINING;
}

static void *owner_key(int32_t generation, int32_t partition)
{
    return GINT_TO_POINTER(generation * PARTITION_COUNT + partition);
}

static void take_share(Client *client, Bytes assignment)
{
    Share share;
    REQUIRE(assignment.size == sizeof share, "an assignment was changed on its way");
    memcpy(&share, assignment.data, sizeof share);
    REQUIRE(share.generation == client->generation, "client%d has an assignment of another generation", client->index);
    for (int32_t partition = 0; partition < PARTITION_COUNT; partition++) {
        if (!(share.partitions & 1 << partition))
            continue;
        const Client *owner = g_hash_table_lookup(world.owners, owner_key(share.generation, partition));
        REQUIRE(!owner || owner == client, "partition %d has two owners in generation %d", partition, share.generation);
        g_hash_table_insert(world.owners, owner_key(share.generation, partition), client);
    }
    history_count(SHARES_DELIVERED);
    client->partitions = share.partitions;
    client->activity = WORKING;
}

void client_hears(void *subject)
{
    const Exchange *exchange = subject;
    Client *client = exchange->client;
    if (exchange->life != client->life)
        return;
    client->waiting = NULL;
    const JoinGroupResponse *joined = exchange->call.joined;
    KafkaError error = joined ? joined->error_code : exchange->synced.error_code;
    if (error == KAFKA_MEMBER_ID_REQUIRED) {
        client->member_id = exchange->joined.member_id;
    } else if (error != KAFKA_NONE) {
        recover(client, error);
    } else if (joined) {
        client->member_id = joined->member_id;
        client->generation = joined->generation_id;
        client->to_assign = joined->skip_assignment ? (JoinedMemberArray){0} : joined->members;
        client->activity = SYNCING;
        if (world.is_stormy && random_chance(3))
            client->idle_until_ms = agenda_now_ms() + LONGEST_STALL_MS;
    } else {
        take_share(client, exchange->synced.assignment);
    }
}

static void commit(Client *client)
{
    int32_t partition = random_between(0, PARTITION_COUNT - 1);
    if (!(client->partitions & 1 << partition))
        return;
    if (driver_step((GroupEvent){GROUP_COMMIT, .claim = claim_of(client)}).error != KAFKA_NONE) {
        history_count(COMMITS_REFUSED);
        return;
    }
    REQUIRE(g_hash_table_lookup(world.owners, owner_key(world.group->generation, partition)) == client,
            "client%d has committed for partition %d, which is no longer its own", client->index, partition);
    driver_commit(partition, ++world.latest_offset);
}

static void act(Client *client)
{
    bool is_idle = agenda_now_ms() < client->idle_until_ms;
    if (client->activity == JOINING && !is_idle) {
        join(client);
    } else if (client->activity == SYNCING && !is_idle) {
        sync_up(client);
    } else {
        if (client->activity == WORKING)
            commit(client);
        KafkaError error = driver_step((GroupEvent){GROUP_HEARTBEAT, .claim = claim_of(client)}).error;
        if (error != KAFKA_NONE && !is_idle)
            recover(client, error);
    }
}

typedef struct {
    Client *client;
    int life;
} Turn;

static void take_turn(void *subject)
{
    const Turn *turn = subject;
    Client *client = turn->client;
    if (turn->life != client->life)
        return;
    if (!client->waiting && agenda_now_ms() >= client->frozen_until_ms)
        act(client);
    agenda_after(random_between(1, client->activity == WORKING ? TURN_MS : TURN_MS / 5), take_turn, subject);
}

void client_crash(Client *client)
{
    TRACE("client%d stops", client->index);
    Exchange *exchange = g_steal_pointer(&client->waiting);
    if (exchange && !exchange->call.is_answered) {
        /* The real driver first ends the wait for the write, if there is one. */
        const Member *member = exchange->call.member;
        bool awaits_write = exchange->call.synced ? member == world.group->leader : world.group->state == GROUP_STABLE;
        if (awaits_write)
            driver_step((GroupEvent){GROUP_STORED, .call = &exchange->call, .outcome = KAFKA_REBALANCE_IN_PROGRESS});
        else
            driver_step((GroupEvent){GROUP_ABANDONED, .call = &exchange->call});
        exchange->call.is_answered = true;
    }
    client->activity = DOWN;
    client->life++;
}

void client_leave(Client *client)
{
    LeftMember leaver = {client->member_id, client->instance_id};
    driver_step((GroupEvent){GROUP_LEAVE, .leavers = {&leaver, 1}});
    client_crash(client);
}

void client_start(Client *client)
{
    TRACE("client%d starts", client->index);
    client->activity = JOINING;
    client->member_id = STR("");
    client->frozen_until_ms = client->idle_until_ms = 0;
    agenda_after(0, take_turn, HISTORY_NEW(Turn, client, client->life));
}

void client_change_metadata(Client *client)
{
    if (client->activity != WORKING)
        return;
    client->metadata++;
    client->activity = JOINING;
}
