/* disks.c - log directories that have failed, stalled or are filling up, by what their brokers say. */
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

static void report_unusable(Examination *exam, int32_t broker_id, const DescribeLogDirsResult *directory)
{
    bool is_stalled = directory->error_code == KAFKA_REQUEST_TIMED_OUT;
    doctor_find(exam, (Finding){"failed-directory", SAY(exam, "%d %.*s", broker_id, STR_ARGS(directory->log_dir)),
                                SAY(exam, "%.*s of broker %d has %s.", STR_ARGS(directory->log_dir), broker_id,
                                    is_stalled ? "stalled" : "failed, and its replicas are offline"),
                                is_stalled ? "Look at the disk. Once it answers, the broker recovers by itself."
                                           : "The broker's log has the cause. Repair or replace the disk, and restart "
                                             "the broker."});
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
            if (directory->error_code)
                report_unusable(exam, id, directory);
            doctor_judge_room(exam, id, directory->log_dir, directory->total_bytes, directory->usable_bytes);
        }
    }
}
