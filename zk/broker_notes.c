#include "zk/broker_notes.h"

#include "zk/cluster_znodes.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

enum { NOTE_VERSION = 1 };

static const char *name_of(const Ibp *ibp)
{
    return ibp ? ibp->name : NULL;
}

Str znode_encode_broker_note(Arena *arena, const BrokerNote *note)
{
    const Lineage *lineage = &note->lineage;
    return znode_format(
        arena, json_pack("{s:i, s:s, s:b, s:s, s:s, s:s*, s:s*}", "version", NOTE_VERSION, "odradek",
                         note->software_version, "controller_eligible", note->is_eligible_as_controller, "protocol",
                         lineage->protocol->name, "highest_protocol", lineage->highest_protocol->name, "oldest_release",
                         name_of(lineage->oldest_release), "newest_release", name_of(lineage->newest_release)));
}

static bool decode_version(const json_t *root, const char *key, const Ibp **ibp, GError **error)
{
    const char *text;
    if (!znode_string(root, key, &text, error))
        return false;
    *ibp = ibp_parse(text);
    return (*ibp && ibp_is_servable(*ibp)) || MALFORMED(error, "\"%s\" is not a version that Odradek serves", key);
}

bool znode_decode_broker_note(Arena *arena, Str data, BrokerNote *note, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    int32_t version;
    if (!root || !znode_int32(root, "version", &version, error))
        return false;
    note->is_too_new = version > NOTE_VERSION;
    if (note->is_too_new)
        return true;

    const char *software_version;
    Lineage *lineage = &note->lineage;
    if (!znode_string(root, "odradek", &software_version, error) ||
        !decode_version(root, "protocol", &lineage->protocol, error) ||
        !decode_version(root, "highest_protocol", &lineage->highest_protocol, error))
        return false;
    note->software_version = arena_cstr(arena, str_of(software_version));
    note->is_eligible_as_controller = !json_is_false(json_object_get(root, "controller_eligible"));
    return !znode_optional(root, "oldest_release") ||
           (decode_version(root, "oldest_release", &lineage->oldest_release, error) &&
            decode_version(root, "newest_release", &lineage->newest_release, error));
}

ZkStatus zk_read_broker_notes(Zk zk, Arena *arena, BrokerNotes *notes)
{
    ZkNodeArray nodes;
    ZkStatus status = zk_get_children(zk, arena, ZK_BROKER_NOTES, &nodes);
    ARENA_ARRAY_RESERVE(arena, notes, nodes.count);
    FOR_EACH (node, nodes) {
        g_autoptr(GError) error = NULL;
        BrokerNote note = {.written_zxid = node->stat.mzxid};
        if (znode_decode_number(zk_path_below(node->path, ZK_BROKER_NOTES), &note.broker_id, &error) &&
            znode_decode_broker_note(arena, node->data, &note, &error))
            ARRAY_PUSH(notes, note);
        else
            LOG_MALFORMED(node->path, error);
    }
    return status;
}

ZkStatus zk_create_broker_note(Zk zk, const BrokerNote *note)
{
    g_auto(Arena) arena = {0};
    ZkStatus status =
        zk_create(zk, zk_broker_note_path(&arena, note->broker_id), znode_encode_broker_note(&arena, note));
    return status == ZK_NODE_EXISTS ? ZK_OK : status;
}

const BrokerNote *broker_notes_find(BrokerNotes notes, int32_t broker_id)
{
    FOR_EACH (note, notes)
        if (note->broker_id == broker_id)
            return note;
    return NULL;
}
