/* znodes.c - the content of znodes. What decodes must encode to text that decodes and encodes to itself. */
#include "fuzz.h"
#include "quota/entity.h"
#include "zk/acls.h"
#include "zk/broker_notes.h"
#include "zk/cluster_znodes.h"
#include "zk/configs.h"
#include "zk/tokens.h"
#include "zk/topic_znodes.h"

/* Decodes and encodes. The result is the null string if the data is refused. */
typedef Str Echo(Arena *arena, Str data);

#define REFUSED ((Str){0})

static Str topic(Arena *arena, Str data)
{
    TopicZnode decoded;
    if (!SUCCEEDS(znode_decode_topic(arena, data, &decoded, error)))
        return REFUSED;
    FOR_EACH (partition, decoded.partitions)
        INVARIANT(partition->replicas.count > 0);
    return znode_encode_topic(arena, &decoded);
}

static Str partition_state(Arena *arena, Str data)
{
    PartitionState state;
    return SUCCEEDS(znode_decode_partition_state(data, 0, &state, error)) ? znode_encode_partition_state(arena, &state)
                                                                          : REFUSED;
}

static Str partitions(Arena *arena, Str data)
{
    TopicPartitionArray names;
    if (!SUCCEEDS(znode_decode_partitions(arena, data, &names, error)))
        return REFUSED;
    FOR_EACH (name, names)
        INVARIANT(topic_name_is_legal(name->topic));
    return znode_encode_partitions(arena, names);
}

static Str reassignments(Arena *arena, Str data)
{
    ZnodeReassignments moves;
    if (!SUCCEEDS(znode_decode_reassignments(arena, data, &moves, error)))
        return REFUSED;
    FOR_EACH (move, moves)
        INVARIANT(topic_name_is_legal(move->name.topic) && move->replicas.count > 0);
    return znode_encode_reassignments(arena, moves);
}

static Str broker(Arena *arena, Str data)
{
    BrokerInfo info = {0};
    return SUCCEEDS(znode_decode_broker(arena, data, &info, error)) ? znode_encode_broker(arena, &info, ibp_latest(), 0)
                                                                    : REFUSED;
}

static Str controller(Arena *arena, Str data)
{
    int32_t id;
    znode_names_kraft_controller(data);
    return SUCCEEDS(znode_decode_controller(data, &id, error)) ? znode_encode_controller(arena, id, 0) : REFUSED;
}

static Str number(Arena *arena, Str data)
{
    int32_t value;
    return SUCCEEDS(znode_decode_number(data, &value, error)) ? arena_printf(arena, "%d", value) : REFUSED;
}

static Str cluster_id(Arena *arena, Str data)
{
    const char *id;
    return SUCCEEDS(znode_decode_cluster_id(arena, data, &id, error)) ? znode_encode_cluster_id(arena, id) : REFUSED;
}

static Str log_dir_event(Arena *arena, Str data)
{
    int32_t id;
    return SUCCEEDS(znode_decode_log_dir_event(data, &id, error)) ? znode_encode_log_dir_event(arena, id) : REFUSED;
}

static Str producer_id_block(Arena *arena, Str data)
{
    int64_t next_id;
    if (!SUCCEEDS(znode_decode_producer_id_block(data, &next_id, error)) || next_id == 0)
        return REFUSED;
    INVARIANT(next_id > 0);
    return znode_encode_producer_id_block(arena, 0, (ProducerIdBlock){next_id - 1, 1});
}

static Str feature(Arena *arena, Str data)
{
    return SUCCEEDS(znode_decode_feature(data, &(FeatureZnode){0}, error)) ? znode_encode_feature(arena, ibp_latest())
                                                                           : REFUSED;
}

static Str config(Arena *arena, Str data)
{
    Properties *settings;
    return SUCCEEDS(znode_decode_config(arena, data, &settings, error)) ? znode_encode_config(arena, settings)
                                                                        : REFUSED;
}

static Str config_change(Arena *arena, Str data)
{
    ZkEntity entity;
    if (!SUCCEEDS(znode_decode_config_change(arena, data, &entity, error)))
        return REFUSED;
    QuotaEntity whose;
    if (quota_entity_of_znode(arena, entity, &whose))
        INVARIANT(quota_entity_of_znode(arena, quota_entity_znode(arena, &whose), &whose));
    return znode_encode_config_change(arena, entity);
}

static Str token(Arena *arena, Str data)
{
    DelegationToken decoded;
    return SUCCEEDS(znode_decode_token(arena, data, &decoded, error)) ? znode_encode_token(arena, &decoded) : REFUSED;
}

static Str broker_note(Arena *arena, Str data)
{
    BrokerNote note = {0};
    return SUCCEEDS(znode_decode_broker_note(arena, data, &note, error)) && !note.is_too_new
               ? znode_encode_broker_note(arena, &note)
               : REFUSED;
}

/* The write to the node, and then the notice. */
static const ZkWrite *plan_acl_change(Arena *arena, AclPattern pattern, AclEntryArray entries)
{
    ZkWriteArray writes;
    ARENA_ARRAY_RESERVE(arena, &writes, ZK_MAX_WRITES_FOR_ACLS);
    zk_plan_acl_change(arena, &(ZkAcls){pattern}, entries, SPELL_NEW_WAY, &writes);
    return writes.items;
}

static Str acls(Arena *arena, Str data)
{
    AclEntryArray entries;
    if (!SUCCEEDS(znode_decode_acls(arena, data, &entries, error)))
        return REFUSED;
    return plan_acl_change(arena, (AclPattern){RESOURCE_TOPIC, PATTERN_LITERAL, STR("orders")}, entries)[0].data;
}

static Str acl_change(Arena *arena, PatternType queue, Str data)
{
    AclPattern pattern;
    return SUCCEEDS(znode_decode_acl_change(arena, queue, data, &pattern, error))
               ? plan_acl_change(arena, pattern, (AclEntryArray){0})[1].data
               : REFUSED;
}

static Str literal_acl_change(Arena *arena, Str data)
{
    return acl_change(arena, PATTERN_LITERAL, data);
}

static Str prefixed_acl_change(Arena *arena, Str data)
{
    return acl_change(arena, PATTERN_PREFIXED, data);
}

static void znode(Arena *arena, Bytes input)
{
    static Echo *const kinds[] = {
        topic,
        partition_state,
        partitions,
        reassignments,
        broker,
        controller,
        number,
        cluster_id,
        log_dir_event,
        producer_id_block,
        feature,
        config,
        config_change,
        token,
        broker_note,
        acls,
        literal_acl_change,
        prefixed_acl_change,
    };
    Echo *echo = kinds[take_byte(&input) % G_N_ELEMENTS(kinds)];
    Str written = echo(arena, input.size > 0 ? take_str(arena, &input) : (Str){0});
    if (written.data)
        INVARIANT(str_equal(written, echo(arena, written)));
}

Parser *const znode_parsers[] = {znode, NULL};
