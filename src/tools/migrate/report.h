/* report.h - what `odradek migrate check` has found, and the parts of it that find things.
 *
 * Ownership  Text lives in the report's arena.
 */
#pragma once

#include "migration/lineage.h"
#include "migration/survey.h"
#include "tools/cluster_state.h"
#include "tools/process_limits.h"

/* In the order of the output. Anything in the last two means no-go. */
typedef enum { LINES_TO_ADD, NO_EFFECT, PLUG_INS, WARNINGS, UNREADABLE, OBSTACLES, SECTION_COUNT } Section;

typedef struct {
    Arena arena;
    GPtrArray *sections[SECTION_COUNT]; /* of sentences */

    int32_t broker_id;
    Verdict verdict; /* without a protocol until one is settled */
    ProcessLimits limits;
    int64_t verified_segments, verified_bytes;
} Report;

Report report_new(void);
void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

void report_add(Report *report, Section section, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds it as an obstacle, and clears it. */
void report_take_error(Report *report, GError **error);

bool report_is_go(const Report *report);
void report_print(Report *report);
void report_print_json(Report *report);

/* check_settings.c. Reports every bad line, and returns the config that the others make, or NULL. */
BrokerConfig *check_file_settings(Report *report, const char *path, Properties *written);
/* Reports the lines that mean something else to Kafka. */
void check_encoding(Report *report, const BrokerConfig *config);
bool check_stored_settings(Report *report, Zk zk, const BrokerConfig *file, const ClusterState *state, GError **error);

/* check_security.c, after survey_cluster() */
void check_security(Report *report, const Survey *survey, Zk zk);

/* check_files.c */
void check_files(Report *report, const Survey *survey, bool verifies_segments);
