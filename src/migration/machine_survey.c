/* machine_survey.c - the part of a survey that reads the settings and log.dirs. */
#include <fcntl.h>
#include <unistd.h>

#include "config/server_file.h"
#include "config/setting_reach.h"
#include "migration/partition_survey.h"
#include "migration/survey.h"
#include "storage/log_identity.h"

enum { SMALL_FILE_BYTES = 64 * 1024, HEADING_BYTES = 32 };

static void find_lock(Arena *arena, SurveyedDirectory *directory)
{
    int descriptor = open(arena_printf(arena, "%s/.lock", directory->path).data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    directory->is_locked = fcntl(descriptor, F_OFD_GETLK, &whole_file) == 0 && whole_file.l_type != F_UNLCK;
    directory->lock_holder = whole_file.l_pid;
    close(descriptor);
}

bool survey_check_unlocked(const SurveyedDirectory *directory, GError **error)
{
    if (!directory->is_locked)
        return true;
    g_autofree char *holder =
        directory->lock_holder > 0 ? g_strdup_printf(", process %d,", directory->lock_holder) : NULL;
    return fail(error, ERROR_STORAGE,
                CAUSE("log directory \"%s\" is locked: another broker%s is using it", directory->path, holder ?: ""),
                REMEDY("Stop that broker and wait until it has exited, or give this one log.dirs of its own."));
}

static bool read_identity(Survey *survey, SurveyedDirectory *directory, GError **error)
{
    Arena *arena = &survey->arena;
    Evidence *evidence = &survey->evidence;
    Str text = file_excerpt(arena, directory->path, "meta.properties", 0, SMALL_FILE_BYTES);
    if (!text.data)
        return true;
    Properties *stored =
        log_identity_parse(arena_printf(arena, "%s/meta.properties", directory->path).data, text, error);
    if (!stored)
        return false;
    arena_defer(arena, (GDestroyNotify)properties_free, stored);
    directory->identity = log_identity_of(stored);

    Author author = text.data[0] == '#' ? AUTHOR_KAFKA : AUTHOR_ODRADEK;
    evidence->author = MAX(evidence->author, author);
    if (author == AUTHOR_KAFKA)
        evidence->traces |= directory->identity.cluster_id ? TRACE_STORED_CLUSTER_ID : TRACE_NO_STORED_CLUSTER_ID;
    if (evidence->broker_id == NO_BROKER_ID)
        evidence->broker_id = directory->identity.broker_id;
    return log_identity_check(directory->path, directory->identity, (LogStoreIdentity){evidence->broker_id}, error);
}

static bool check_checkpoint(Survey *survey, const char *path, const char *name, GError **error)
{
    Str heading = file_excerpt(&survey->arena, path, name, 0, HEADING_BYTES);
    if (g_str_equal(name, "log-start-offset-checkpoint"))
        survey->evidence.traces |= TRACE_START_OFFSET_CHECKPOINT;
    /* Anything but a version and a count is damage, which the start repairs. */
    return !heading.data || !g_regex_match_simple("^[1-9]\r?\n[0-9]+\r?\n", heading.data, G_REGEX_RAW, 0) ||
           survey_refuse_format(CAUSE("%s/%s has version %c", path, name, heading.data[0]), error);
}

static bool is_partition_name(const char *name)
{
    const char *hyphen = strrchr(name, '-');
    return hyphen && g_ascii_string_to_unsigned(hyphen + 1, 10, 0, INT32_MAX, NULL, NULL) &&
           topic_name_is_legal((Str){name, (size_t)(hyphen - name)}) && !g_str_equal(name, "__cluster_metadata-0");
}

static bool read_contents(Survey *survey, SurveyedDirectory *directory, GError **error)
{
    Arena *arena = &survey->arena;
    StrArray names = directory_names(arena, directory->path);
    ARENA_ARRAY_RESERVE(arena, &directory->partitions, names.count);
    FOR_EACH (name, names) {
        if (is_partition_name(name->data))
            ARRAY_PUSH(&directory->partitions, *name);
        else if (g_str_has_suffix(name->data, "-checkpoint") &&
                 !check_checkpoint(survey, directory->path, name->data, error))
            return false;
    }
    if (file_excerpt(arena, directory->path, ".kafka_cleanshutdown", 0, 1).size > 0)
        survey->evidence.traces |= TRACE_CLEAN_MARKER_WITH_EPOCH;

    size_t stride = directory->partitions.count / survey->partitions_to_sample + 1;
    for (size_t i = 0; i < directory->partitions.count; i++) {
        const char *name = directory->partitions.items[i].data;
        bool holds_offsets = g_str_has_prefix(name, OFFSETS_TOPIC "-") && !strchr(name + sizeof OFFSETS_TOPIC, '-');
        if ((holds_offsets || i % stride == 0) &&
            !partition_survey(arena_printf(arena, "%s/%s", directory->path, name).data, holds_offsets,
                              &survey->evidence.traces, error))
            return false;
    }
    return true;
}

/* Kafka has had two of its own, and takes one for each listener too. */
static bool names_custom_principal_builder(const Property *property)
{
    const Setting *setting = setting_named_by(property->name);
    return setting && g_strcmp0(setting->name, "principal.builder.class") == 0 && *property->value &&
           !g_str_equal(property->value, setting->default_text) &&
           !g_str_equal(property->value, "org.apache.kafka.common.security.auth.DefaultPrincipalBuilder");
}

bool survey_check_principal_builders(const BrokerConfig *config, GError **error)
{
    FOR_EACH_PROPERTY (property, config->written)
        if (names_custom_principal_builder(property))
            return server_file_refuse(
                config, property->name, error,
                CAUSE("it is not safe to run without this, but Odradek cannot load Java classes"),
                REMEDY("Keep this broker on Apache Kafka, or remove the setting if it is not needed."));
    return true;
}

void survey_machine(Survey *survey)
{
    const BrokerConfig *config = survey->config;
    survey->evidence.broker_id = config->broker_id;
    if (properties_find(config->written, "inter.broker.protocol.version"))
        survey->evidence.configured_protocol = config->ibp;

    GError *error = NULL;
    if (!survey_check_principal_builders(config, &error))
        survey_add_obstacle(survey, g_steal_pointer(&error));

    ARENA_ARRAY_RESERVE(&survey->arena, &survey->directories, config->log_dirs.count);
    FOR_EACH (path, config->log_dirs) {
        SurveyedDirectory *directory = ARRAY_PUSH(&survey->directories, (SurveyedDirectory){*path, {NO_BROKER_ID}});
        find_lock(&survey->arena, directory);
        if (!read_identity(survey, directory, &error) || !read_contents(survey, directory, &error))
            survey_add_obstacle(survey, g_steal_pointer(&error));
    }
}
