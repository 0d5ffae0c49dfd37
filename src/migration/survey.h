/* survey.h - looks at a broker's directories, ZooKeeper and peers, for evidence and for reasons not to start.
 *
 * It changes nothing and takes no lock, so it may run beside the Java broker.
 * Ownership  A zeroed Survey with `config` set is ready. All that it finds lives until survey_clear().
 */
#pragma once

#include <sys/types.h>

#include "config/broker_config.h"
#include "migration/evidence.h"
#include "storage/log_store.h"

typedef struct {
    const char *path;
    LogStoreIdentity identity;
    bool is_locked;
    pid_t lock_holder;   /* 0 or less if the kernel does not say */
    StrArray partitions; /* the names of their directories */
} SurveyedDirectory;

typedef struct {
    const BrokerConfig *config;
    size_t partitions_to_sample; /* in each directory, beside those of __consumer_offsets */
    bool asks_everyone;          /* also Odradek, and whoever has this id, which at a start is a dead predecessor */

    Arena arena;
    const BrokerConfig *in_force; /* with the settings in ZooKeeper, once survey_cluster() has read them */
    Evidence evidence;
    ARRAY_OF(SurveyedDirectory) directories;
    GSList *obstacles; /* of GError, each with cause and remedy, in the order found. Locks are not among them. */
} Survey;

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Takes the error. */
void survey_add_obstacle(Survey *survey, GError *error);

/* The settings and the directories. A directory that is missing or cannot be read yields nothing. */
void survey_machine(Survey *survey);

/* The first that a running broker has locked, or NULL. */
const SurveyedDirectory *survey_find_locked(const Survey *survey);
bool survey_check_unlocked(const SurveyedDirectory *directory, GError **error);
bool survey_check_principal_builders(const BrokerConfig *config, GError **error);

/* Creates no chroot, and reads a missing one as empty. Not yet connected. */
ZkSession *survey_session_new(const BrokerConfig *config);

/* After survey_machine(). Fails if ZooKeeper cannot be read, and the evidence is then incomplete. */
G_GNUC_WARN_UNUSED_RESULT
bool survey_cluster(Survey *survey, Zk zk, GError **error);

/* The error for directories of cluster `stored_id`, and a ZooKeeper that has none. Returns false. */
bool survey_refuse_empty_zookeeper(const BrokerConfig *config, const char *stored_id, GError **error);

/* The error for something that is written in a format that no release we know has. Takes `what`, and returns false. */
bool survey_refuse_format(char *what, GError **error);
