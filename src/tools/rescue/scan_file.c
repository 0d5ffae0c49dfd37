/* scan_file.c - a scan as JSON, so that an operator can read it, and strike out a replica that should not come back. */
#include "tools/json_output.h"
#include "tools/rescue/scan.h"
#include "tools/user_file.h"

enum { SCAN_VERSION = 1 };

#define SCAN_AGAIN REMEDY("Name files that \"odradek rescue scan\" wrote.")

static json_t *replica_json(const ScannedReplica *replica)
{
    UuidText id = uuid_format(replica->topic_id);
    return json_pack("{s:s, s:i, s:s?, s:I, s:i, s:I, s:I, s:I, s:b}", "topic", replica->name.topic.data, "partition",
                     replica->name.partition, "topic_id", uuid_is_zero(replica->topic_id) ? NULL : id.text,
                     "end_offset", (json_int_t)replica->end_offset, "last_epoch", replica->last_epoch, "high_watermark",
                     (json_int_t)replica->high_watermark, "created_ms", (json_int_t)replica->created_ms, "modified_ms",
                     (json_int_t)replica->modified_ms, "was_compacted", replica->was_compacted);
}

bool scan_save(const Scan *scan, const char *path, GError **error)
{
    json_t *replicas = json_array();
    FOR_EACH (replica, scan->replicas)
        json_array_append_new(replicas, replica_json(replica));
    g_autoptr(json_t) root = json_pack(
        "{s:i, s:i, s:s?, s:b, s:i, s:I, s:o}", "scan_version", SCAN_VERSION, "broker_id", scan->broker_id,
        "cluster_id", scan->cluster_id, "names_protocol", scan->names_protocol, "highest_epoch", scan->highest_epoch,
        "highest_producer_id", (json_int_t)scan->highest_producer_id, "replicas", replicas);
    return json_dump_file(root, path, JSON_INDENT(1)) == 0 ||
           fail(error, ERROR_STORAGE, CAUSE("Cannot write %s: %s", path, g_strerror(errno)),
                REMEDY("Name another file with --output."));
}

static bool load_replica(const JsonFile *file, json_t *object, ScannedReplica *replica, GError **error)
{
    const char *topic;
    json_t *id;
    json_int_t partition, end_offset, high_watermark, created_ms, modified_ms;
    int was_compacted;
    json_error_t fault;
    if (json_unpack_ex(object, &fault, 0, "{s:s, s:I, s:o, s:I, s:i, s:I, s:I, s:I, s:b}", "topic", &topic, "partition",
                       &partition, "topic_id", &id, "end_offset", &end_offset, "last_epoch", &replica->last_epoch,
                       "high_watermark", &high_watermark, "created_ms", &created_ms, "modified_ms", &modified_ms,
                       "was_compacted", &was_compacted) < 0)
        return json_file_refuse(file, object, error, CAUSE("this is not a replica: %s", fault.text), SCAN_AGAIN);
    if (!topic_name_is_legal(str_of(topic)) || partition < 0 || partition >= MAX_PARTITIONS_PER_TOPIC)
        return json_file_refuse(file, object, error, CAUSE("no partition can have this topic and number"),
                                REMEDY("Move its directory out of log.dirs, and scan again."));
    if (!json_is_null(id) && !uuid_parse(json_string_value(id) ?: "", &replica->topic_id))
        return json_file_refuse(file, object, error, CAUSE("topic_id is not an id"), SCAN_AGAIN);
    replica->name = (TopicPartition){str_of(topic), (int32_t)partition};
    replica->end_offset = end_offset;
    replica->high_watermark = high_watermark;
    replica->created_ms = created_ms;
    replica->modified_ms = modified_ms;
    replica->was_compacted = was_compacted;
    return true;
}

bool scan_load(Arena *arena, const char *path, Scan *scan, GError **error)
{
    const JsonFile *file = json_file_read(arena, path, error);
    if (!file)
        return false;
    *scan = (Scan){.path = path};
    json_t *cluster_id, *replicas;
    json_int_t highest_producer_id;
    int version, names_protocol;
    json_error_t fault;
    if (json_unpack_ex(file->root, &fault, 0, "{s:i, s:i, s:o, s:b, s:i, s:I, s:o}", "scan_version", &version,
                       "broker_id", &scan->broker_id, "cluster_id", &cluster_id, "names_protocol", &names_protocol,
                       "highest_epoch", &scan->highest_epoch, "highest_producer_id", &highest_producer_id, "replicas",
                       &replicas) < 0)
        return json_file_refuse(file, file->root, error, CAUSE("this is not a scan: %s", fault.text), SCAN_AGAIN);
    if (version != SCAN_VERSION || scan->broker_id < 0 || !json_is_array(replicas))
        return json_file_refuse(file, file->root, error, CAUSE("this is not a scan of version %d", SCAN_VERSION),
                                SCAN_AGAIN);
    scan->cluster_id = json_string_value(cluster_id);
    scan->names_protocol = names_protocol;
    scan->highest_producer_id = highest_producer_id;

    ARENA_ARRAY_INIT(arena, &scan->replicas, json_array_size(replicas));
    for (size_t i = 0; i < scan->replicas.count; i++) {
        scan->replicas.items[i].broker_id = scan->broker_id;
        if (!load_replica(file, json_array_get(replicas, i), &scan->replicas.items[i], error))
            return false;
    }
    return true;
}
