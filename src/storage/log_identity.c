#include "storage/log_identity.h"

#include <stdio.h>

#include "base/error.h"
#include "storage/checkpoint.h"
#include "storage/log_directory.h"

static char *identity_path(const LogDirectory *directory)
{
    return g_build_filename(directory->path, "meta.properties", NULL);
}

static bool is_well_formed(const Properties *identity)
{
    const char *broker_id = properties_get(identity, "broker.id");
    return g_strcmp0(properties_get(identity, "version") ?: "0", "0") == 0 &&
           (!broker_id || checkpoint_parse_number(broker_id, INT32_MAX, &(int64_t){0}));
}

Uuid log_identity_parse_topic_id(const char *text)
{
    char written[24];
    Uuid id;
    return sscanf(text, "version: 0 topic_id: %23s", written) == 1 && uuid_parse(written, &id) ? id : (Uuid){0};
}

Properties *log_identity_parse(const char *path, Str text, GError **error)
{
    g_autoptr(Properties) identity = properties_parse(text, NULL);
    int64_t version;
    if (identity && is_well_formed(identity))
        return g_steal_pointer(&identity);
    if (!checkpoint_parse_number(properties_get(identity, "version") ?: "0", INT32_MAX, &version) || version == 0)
        fail(error, ERROR_MALFORMED, CAUSE("%s is damaged", path),
             REMEDY("It should hold version=0, broker.id=<number> and cluster.id=<id>, one to a line."));
    else
        fail(error, ERROR_CONFIG,
             CAUSE("%s has version=%d, %s", path, (int)version,
                   version == 1 ? "so a broker in KRaft mode wrote it"
                                : "which is newer than any format that Odradek knows"),
             REMEDY("Point log.dirs at the data of a ZooKeeper-mode broker, or at an empty directory."));
    return NULL;
}

bool log_directory_read_identity(LogDirectory *directory, GError **error)
{
    g_autofree char *path = identity_path(directory);
    g_autoptr(GString) text = NULL;
    log_directory_check(directory, disk_unless_missing(disk_read_file(&directory->services->disk, path, &text)), "read",
                        path);
    if (!text)
        return true;

    Properties *identity = log_identity_parse(path, (Str){text->str, text->len}, error);
    if (!identity)
        return false;
    properties_free(directory->identity);
    directory->identity = identity;
    return true;
}

LogStoreIdentity log_identity_of(const Properties *stored)
{
    const char *broker_id = properties_get(stored, "broker.id");
    return (LogStoreIdentity){
        .broker_id = broker_id ? (int32_t)g_ascii_strtoll(broker_id, NULL, 10) : -1,
        .cluster_id = properties_get(stored, "cluster.id"),
    };
}

LogStoreIdentity log_directory_identity(const LogDirectory *directory)
{
    return log_identity_of(directory->identity);
}

bool log_directory_check_identity(const LogDirectory *directory, LogStoreIdentity identity, GError **error)
{
    return log_identity_check(directory->path, log_directory_identity(directory), identity, error);
}

bool log_identity_check(const char *directory, LogStoreIdentity stored, LogStoreIdentity identity, GError **error)
{
    if (stored.cluster_id && identity.cluster_id && !g_str_equal(stored.cluster_id, identity.cluster_id))
        return fail(error, ERROR_CONFIG,
                    CAUSE("InconsistentClusterIdException: log directory \"%s\" belongs to cluster %s, but this broker "
                          "is joining cluster %s",
                          directory, stored.cluster_id, identity.cluster_id),
                    REMEDY("Check log.dirs, and zookeeper.connect with its chroot. If ZooKeeper has lost its data, "
                           "restore that: editing meta.properties does not bring the topics back."));
    if (stored.broker_id >= 0 && identity.broker_id >= 0 && stored.broker_id != identity.broker_id)
        return fail(error, ERROR_CONFIG,
                    CAUSE("InconsistentBrokerIdException: log directory \"%s\" belongs to broker %d, but this is "
                          "broker %d",
                          directory, stored.broker_id, identity.broker_id),
                    REMEDY("Set broker.id=%d, or point log.dirs at this broker's own data or at an empty directory.",
                           stored.broker_id));
    return true;
}

static void append_escaped(GString *text, const char *plain)
{
    glong count = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(plain, -1, NULL, &count, NULL);
    for (glong i = 0; i < count; i++) {
        if (units[i] < 0x80 && (g_ascii_isalnum(units[i]) || strchr("._-", units[i])))
            g_string_append_c(text, (char)units[i]);
        else
            g_string_append_printf(text, "\\u%04x", units[i]);
    }
}

bool log_directory_write_identity(LogDirectory *directory, LogStoreIdentity identity, GError **error)
{
    LogStoreIdentity stored = log_directory_identity(directory);
    if (directory->is_offline || (stored.broker_id >= 0 && (stored.cluster_id || !identity.cluster_id)))
        return true;
    g_autofree char *broker_id = g_strdup_printf("%d", identity.broker_id);
    properties_set(directory->identity, "version", "0");
    properties_set(directory->identity, "broker.id", broker_id);
    if (!stored.cluster_id && identity.cluster_id)
        properties_set(directory->identity, "cluster.id", identity.cluster_id);

    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_PROPERTY (property, directory->identity) {
        append_escaped(text, property->name);
        g_string_append_c(text, '=');
        append_escaped(text, property->value);
        g_string_append_c(text, '\n');
    }
    Disk *disk = &directory->services->disk;
    g_autofree char *path = identity_path(directory);
    DiskError failure = disk_replace_file(disk, path, bytes_of_string(text)) ?: disk_sync(disk, directory->path);
    if (log_directory_check(directory, disk_fatal_if_full(failure), "write", path) || directory->is_offline)
        return true;
    return fail(error, ERROR_STORAGE, CAUSE("cannot write %s: %s", path, disk_error_text(failure)),
                REMEDY("Raise the limit (ulimit -n)."));
}
