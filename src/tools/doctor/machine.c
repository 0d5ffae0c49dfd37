/* machine.c - the directories and the limits of the broker on this machine, whether or not it runs. */
#include <errno.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tools/doctor/doctor.h"
#include "tools/process_limits.h"

/* Clients may connect twice while leaders move, and a new cluster has yet to meet its clients. */
enum { CONNECTION_RESERVE_FACTOR = 2, LEAST_CONNECTIONS = 1000 };

static void examine_limits(Examination *exam, const Survey *survey)
{
    ProcessLimits limits = process_limits_measure(survey);
    if (limits.are_own) {
        g_ptr_array_add(exam->omissions, "the broker's limits: its process is not in sight");
        return;
    }
    int64_t wanted = MAX(limits.connections * CONNECTION_RESERVE_FACTOR, LEAST_CONNECTIONS);
    FOR_EACH (limit, limits)
        if (limit_needed_for(limit, wanted) > limit->allowed)
            doctor_find(exam,
                        (Finding){"low-limit", limit->name,
                                  SAY(exam,
                                      "%s is %" PRId64 ", which leaves room for about %" PRId64
                                      " connections. There are %" PRId64 " now.",
                                      limit->name, limit->allowed,
                                      MAX(limit->allowed - limit->base, 0) / limit->per_connection, limits.connections),
                                  SAY(exam, "Raise it to %" PRId64 " or more, and restart the broker.",
                                      limit_needed_for(limit, 2 * wanted))});
}

/* False if its contents say nothing of this broker. */
static bool examine_directory(Examination *exam, const SurveyedDirectory *directory, int32_t broker_id)
{
    struct statvfs room;
    if (access(directory->path, R_OK | X_OK) != 0 && errno == EACCES) {
        g_ptr_array_add(exam->omissions, (char *)SAY(exam, "%s: run this as the broker's user", directory->path));
        return false;
    }
    if (statvfs(directory->path, &room) == 0)
        doctor_judge_room(exam, broker_id, str_of(directory->path), (int64_t)(room.f_blocks * room.f_frsize),
                          (int64_t)(room.f_bavail * room.f_frsize));

    LogStoreIdentity owner = directory->identity;
    bool is_foreign = (owner.broker_id != NO_BROKER_ID && owner.broker_id != broker_id) ||
                      (owner.cluster_id && !g_str_equal(owner.cluster_id, exam->approach->cluster_id));
    if (is_foreign)
        doctor_find(exam,
                    (Finding){"foreign-directory", directory->path,
                              SAY(exam, "%s belongs to broker %d of cluster %s, but this is broker %d of cluster %s.",
                                  directory->path, owner.broker_id, owner.cluster_id ?: "unknown", broker_id,
                                  exam->approach->cluster_id),
                              "Correct broker.id, log.dirs or zookeeper.connect. If ZooKeeper has lost its data, see "
                              "odradek rescue --help."});
    return !is_foreign;
}

static void compare_with_assignments(Examination *exam, const Survey *survey, int32_t broker_id)
{
    g_autoptr(GHashTable) unclaimed = g_hash_table_new(text_key_hash, g_str_equal);
    FOR_EACH (directory, survey->directories)
        FOR_EACH (name, directory->partitions)
            g_hash_table_add(unclaimed, (char *)name->data);
    Tally missing = {0}, strays = {0};
    FOR_EACH (partition, exam->state.partitions) {
        bool is_assigned = replica_list_contains(&partition->replicas, broker_id);
        if (!is_assigned && !replica_list_contains(&partition->adding, broker_id))
            continue;
        const char *name = SAY(exam, "%.*s-%d", TOPIC_PARTITION_ARGS(partition->name));
        if (!g_hash_table_remove(unclaimed, name) && is_assigned &&
            !doctor_is_being_deleted(exam, partition->name.topic))
            tally_add(exam, &missing, name);
    }
    FOR_EACH (directory, survey->directories)
        FOR_EACH (name, directory->partitions)
            if (g_hash_table_contains(unclaimed, name->data))
                tally_add(exam, &strays, SAY(exam, "%s/%s", directory->path, name->data));

    if (missing.count > 0)
        doctor_find(exam, (Finding){"missing-replicas", "",
                                    SAY(exam, "ZooKeeper assigns %s to broker %d, but log.dirs lacks them.",
                                        tally_text(exam, &missing), broker_id),
                                    "Check that each disk is mounted. If the files are gone, a restart of the broker "
                                    "copies them from the other replicas."});
    /* A topic whose znode cannot be read would pass for one that is not there. */
    if (strays.count > 0 && exam->state.unreadable->len == 0)
        doctor_find(exam, (Finding){"stray-replicas", "",
                                    SAY(exam, "ZooKeeper does not assign these to broker %d, so nobody reads them: %s.",
                                        broker_id, tally_text(exam, &strays)),
                                    "If their records are not needed, stop the broker and remove them."});
}

void examine_machine(Examination *exam)
{
    g_auto(Survey) survey = {.config = exam->config, .partitions_to_sample = 1};
    survey_machine(&survey);
    for (const GSList *obstacle = survey.obstacles; obstacle; obstacle = obstacle->next) {
        const char *message = SAY(exam, "%s", ((const GError *)obstacle->data)->message);
        doctor_find(exam,
                    (Finding){"cannot-start", message, message, "Put that right before the broker's next start."});
    }
    int32_t broker_id = survey.evidence.broker_id;
    bool are_its_own = !survey.obstacles;
    FOR_EACH (directory, survey.directories)
        are_its_own &= examine_directory(exam, directory, broker_id);
    if (are_its_own)
        compare_with_assignments(exam, &survey, broker_id);
    examine_limits(exam, &survey);
}
