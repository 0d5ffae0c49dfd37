/* findings.c - what the parts of an examination share. */
#include "tools/doctor/doctor.h"
#include "zk/paths.h"

enum { NAMES_IN_A_TALLY = 3 };

void doctor_omit(Examination *exam, const char *what, GError **error)
{
    g_ptr_array_add(exam->omissions, (char *)SAY(exam, "%s: %s", what, (*error)->message));
    g_clear_error(error);
}

bool doctor_is_being_deleted(const Examination *exam, Str topic)
{
    FOR_EACH (marker, exam->deletions)
        if (str_equal(zk_path_below(marker->path, ZK_DELETE_TOPICS), topic))
            return true;
    return false;
}

void tally_add(Examination *exam, Tally *tally, const char *name)
{
    if (tally->count < NAMES_IN_A_TALLY)
        tally->first_few = tally->count ? SAY(exam, "%s, %s", tally->first_few, name) : name;
    tally->count++;
}

void tally_add_partition(Examination *exam, Tally *tally, TopicPartition name)
{
    tally_add(exam, tally, SAY(exam, "%.*s-%d", TOPIC_PARTITION_ARGS(name)));
}

const char *tally_text(Examination *exam, const Tally *tally)
{
    return tally->count <= NAMES_IN_A_TALLY
               ? tally->first_few
               : SAY(exam, "%s and %zu more", tally->first_few, tally->count - NAMES_IN_A_TALLY);
}
