/* disks.c - log directories that have failed or are filling up, by what their brokers say. */
#include "tools/doctor/doctor.h"

void doctor_judge_room(Examination *exam, int32_t broker_id, Str path, int64_t total_bytes, int64_t usable_bytes)
{
    if (total_bytes <= 0 || (double)usable_bytes * 100 >= (double)total_bytes * (double)exam->least_free_percent)
        return;
    const char *subject = SAY(exam, "%d %.*s", broker_id, STR_ARGS(path));
    for (guint i = 0; i < exam->findings->len; i++)
        if (g_str_equal(g_array_index(exam->findings, Finding, i).subject, subject))
            return;
    g_autofree char *usable = g_format_size((guint64)usable_bytes), *total = g_format_size((guint64)total_bytes);
    doctor_find(
        exam,
        (Finding){"disk-filling", subject,
                  SAY(exam,
                      "%.*s of broker %d has %s left of %s. Once it is full, writes to its partitions are refused.",
                      STR_ARGS(path), broker_id, usable, total),
                  "kafka-log-dirs.sh shows what takes the room. Lower retention.ms or retention.bytes, move replicas "
                  "away, or grow the disk."});
}

void examine_disks(Examination *exam)
{
    FOR_EACH (patient, exam->patients) {
        int32_t id = patient->peer->id;
        if (!patient->disks)
            continue;
        if (patient->disks->results.count == 0)
            g_ptr_array_add(exam->omissions,
                            (char *)SAY(exam, "the disks of broker %d: this user may not describe the cluster", id));
        FOR_EACH (directory, patient->disks->results) {
            if (directory->error_code == KAFKA_STORAGE_ERROR)
                doctor_find(
                    exam,
                    (Finding){
                        "failed-directory", SAY(exam, "%d %.*s", id, STR_ARGS(directory->log_dir)),
                        SAY(exam, "%.*s of broker %d has failed or stalled, and its replicas are out of service.",
                            STR_ARGS(directory->log_dir), id),
                        "The broker's log has the cause. Mend the disk and, if it has failed, restart the broker."});
            doctor_judge_room(exam, id, directory->log_dir, directory->total_bytes, directory->usable_bytes);
        }
    }
}
