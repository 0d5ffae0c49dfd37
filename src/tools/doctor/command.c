/* command.c - odradek doctor. A cluster at work is never quite at rest, so only what two examinations find counts. */
#include "tools/command.h"
#include "tools/doctor/doctor.h"
#include "tools/json_output.h"
#include "tools/sentences.h"
#include "zk/paths.h"

enum { SECOND_LOOK_MS = 3000, DEFAULT_STUCK_AFTER_S = 60, DEFAULT_LEAST_FREE_PERCENT = 10 };

static void examination_clear(Examination *exam)
{
    g_clear_pointer(&exam->admin, admin_client_free);
    g_clear_pointer(&exam->findings, g_array_unref);
    g_clear_pointer(&exam->omissions, g_ptr_array_unref);
    arena_release(&exam->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examination, examination_clear)

static bool examine(Examination *exam, GError **error)
{
    exam->findings = g_array_new(false, false, sizeof(Finding));
    exam->omissions = g_ptr_array_new();
    if (!approach_look(exam->approach, &exam->arena, &exam->state, error) ||
        !zk_check(zk_get_children(approach_zookeeper(exam->approach), &exam->arena, ZK_DELETE_TOPICS, &exam->deletions),
                  "read", ZK_DELETE_TOPICS, error))
        return false;
    examine_brokers(exam);
    examine_partitions(exam);
    if (!examine_chores(exam, error))
        return false;
    examine_transactions(exam);
    examine_disks(exam);
    if (exam->config)
        examine_machine(exam);
    return true;
}

static bool was_found(const Examination *exam, const Finding *finding)
{
    for (guint i = 0; i < exam->findings->len; i++) {
        const Finding *found = &g_array_index(exam->findings, Finding, i);
        if (g_str_equal(found->kind, finding->kind) && g_str_equal(found->subject, finding->subject))
            return true;
    }
    return false;
}

static void keep_what_has_lasted(Examination *second, const Examination *first)
{
    for (guint i = second->findings->len; i-- > 0;)
        if (!was_found(first, &g_array_index(second->findings, Finding, i)))
            g_array_remove_index(second->findings, i);
}

static bool needs_patience(const Examination *exam)
{
    for (guint i = 0; i < exam->findings->len; i++)
        if (g_array_index(exam->findings, Finding, i).needs_patience)
            return true;
    return false;
}

static void print_report(const Examination *exam)
{
    for (guint i = 0; i < exam->findings->len; i++) {
        const Finding *finding = &g_array_index(exam->findings, Finding, i);
        printf("[%s]\n", finding->kind);
        sentence_print("  ", finding->problem);
        sentence_print("  Remedy: ", finding->remedy);
        putchar('\n');
    }
    sentences_print("Not checked: ", exam->omissions);
    printf("Brokers: %zu. Topics: %zu. Partitions: %zu. Problems: %u.\n", exam->state.brokers.count,
           exam->state.topics.count, exam->state.partitions.count, exam->findings->len);
    if (!exam->config)
        puts("To check a broker's own files and limits too, run this on its machine and name its server.properties.");
}

static json_t *report_to_json(const Examination *exam)
{
    json_t *problems = json_array();
    for (guint i = 0; i < exam->findings->len; i++) {
        const Finding *finding = &g_array_index(exam->findings, Finding, i);
        json_array_append_new(problems, json_pack("{s:s, s:o, s:o}", "kind", finding->kind, "problem",
                                                  json_of_text(str_of(finding->problem)), "remedy",
                                                  json_of_text(str_of(finding->remedy))));
    }
    return json_pack("{s:o, s:o}", "problems", problems, "not_checked", sentences_to_json(exam->omissions));
}

static bool report(const Examination *exam, const Options *options)
{
    if (options_has(options, "json"))
        json_print(report_to_json(exam));
    else
        print_report(exam);
    return exam->findings->len == 0;
}

static bool run(const Options *options, GError **error)
{
    const char *const *words = options_words(options);
    if (words[0] ? words[1] || options_has(options, "zookeeper") : !options_has(options, "zookeeper"))
        return fail(error, ERROR_CONFIG, CAUSE("Name one broker's server.properties, or else give --zookeeper"),
                    NO_REMEDY);
    int64_t stuck_after_s = DEFAULT_STUCK_AFTER_S, least_free_percent = DEFAULT_LEAST_FREE_PERCENT;
    g_auto(Approach) approach = {options, words[0]};
    if (!options_get_number(options, "stuck-after", 0, INT32_MAX, &stuck_after_s, error) ||
        !options_get_number(options, "min-free-percent", 0, 100, &least_free_percent, error) ||
        !approach_open(&approach, error))
        return false;
    g_autoptr(BrokerConfig) config = words[0] ? broker_config_new(words[0], approach.file, error) : NULL;
    if (words[0] && !config)
        return false;

    const Examination blank = {&approach, config, stuck_after_s * 1000, least_free_percent};
    g_auto(Examination) exam = blank;
    int64_t patient_until_ms = deadline_after(blank.stuck_after_ms);
    if (!examine(&exam, error))
        return false;
    for (bool looks_again = exam.findings->len > 0; looks_again;) {
        g_usleep(SECOND_LOOK_MS * G_TIME_SPAN_MILLISECOND);
        g_auto(Examination) earlier = exam;
        exam = blank;
        if (!examine(&exam, error))
            return false;
        keep_what_has_lasted(&exam, &earlier);
        looks_again = needs_patience(&exam) && monotonic_ms() < patient_until_ms;
    }
    return report(&exam, options);
}

const Command doctor_command = {
    .name = "doctor",
    .summary =
        "Compares ZooKeeper, the live brokers and this machine's disks, and explains each problem and its remedy.",
    .options =
        (const Option[]){
            APPROACH_OPTIONS,
            {"stuck-after", "seconds",
             "A deletion, transaction or copy that nothing explains counts after this long (60)."},
            {"min-free-percent", "number", "A disk with less room than this is filling up (10)."},
            JSON_OPTION,
            {0},
        },
    .words = "[SERVER.PROPERTIES]",
    .run = run,
    .examples = "/etc/odradek/server.properties\n"
                "--zookeeper localhost:2181 --json",
};
