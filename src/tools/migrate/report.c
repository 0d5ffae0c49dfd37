#include "tools/migrate/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "migration/releases.h"
#include "tools/sentences.h"

static const struct {
    const char *key, *heading;
} sections[SECTION_COUNT] = {
    [LINES_TO_ADD] = {"lines_to_add",
                      "Lines to add. They keep the meaning of the file, also when no Kafka is left to ask"},
    [NO_EFFECT] = {"no_effect", "Settings that will have no effect"},
    [PLUG_INS] = {"plug_ins", "Java plug-ins that cannot load"},
    [WARNINGS] = {"warnings", "To know before the swap"},
    [UNREADABLE] = {"unreadable", "Unreadable"},
    [OBSTACLES] = {"obstacles", "Obstacles"},
};

Report report_new(void)
{
    Report report = {.broker_id = NO_BROKER_ID,
                     .limits.connections = NOT_MEASURED,
                     .verified_segments = NOT_MEASURED,
                     .verified_bytes = NOT_MEASURED};
    for (Section section = 0; section < SECTION_COUNT; section++)
        report.sections[section] = g_ptr_array_new_with_free_func(g_free);
    return report;
}

void report_clear(Report *report)
{
    for (Section section = 0; section < SECTION_COUNT; section++)
        g_ptr_array_unref(report->sections[section]);
    arena_release(&report->arena);
}

void report_add(Report *report, Section section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(report->sections[section], g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void report_take_error(Report *report, GError **error)
{
    report_add(report, OBSTACLES, "%s", (*error)->message);
    g_clear_error(error);
}

static guint count_problems(const Report *report)
{
    return report->sections[UNREADABLE]->len + report->sections[OBSTACLES]->len;
}

bool report_is_go(const Report *report)
{
    return count_problems(report) == 0;
}

/* Both give NULL for what is not settled. */
static const char *release_text(Report *report)
{
    const Lineage *lineage = &report->verdict.lineage;
    return lineage->oldest_release
               ? release_range_text(&report->arena, lineage->oldest_release, lineage->newest_release)
               : NULL;
}

static const char *protocol_text(Report *report)
{
    const Ibp *protocol = report->verdict.lineage.protocol;
    return protocol ? version_text(&report->arena, protocol) : NULL;
}

static void print_facts(Report *report)
{
    const Verdict *verdict = &report->verdict;
    if (report->broker_id != NO_BROKER_ID)
        printf("Broker:       %d\n", report->broker_id);
    if (verdict->release_reason)
        printf("Release:      %s%s, because %s\n", release_text(report) ? "Kafka " : "", release_text(report) ?: "none",
               verdict->release_reason);
    if (protocol_text(report))
        printf("Protocol:     %s, because %s\n", protocol_text(report), verdict->protocol_reason);
    if (report->limits.connections != NOT_MEASURED)
        printf("Connections:  %" PRId64 "\n", report->limits.connections);
    FOR_EACH (limit, report->limits)
        printf("%-13s %s is %" PRId64 ", and about %" PRId64 " are needed\n",
               limit == report->limits.items ? "Limits:" : "", limit->name, limit->allowed,
               limit_needed_for(limit, report->limits.connections));
    if (report->verified_segments != NOT_MEASURED) {
        g_autofree char *size = g_format_size((guint64)report->verified_bytes);
        printf("Verified:     %" PRId64 " segments, %s\n", report->verified_segments, size);
    }
}

void report_print(Report *report)
{
    print_facts(report);
    for (Section section = 0; section < SECTION_COUNT; section++) {
        if (report->sections[section]->len == 0)
            continue;
        printf("\n%s:\n", sections[section].heading);
        sentences_print(section == LINES_TO_ADD ? "    " : "  - ", report->sections[section]);
    }
    if (report_is_go(report))
        puts("\nGO: Odradek can take this broker's place.");
    else
        printf("\nNO-GO: %u to put right first.\n", count_problems(report));
}

void report_print_json(Report *report)
{
    json_t *limits = json_array();
    FOR_EACH (limit, report->limits)
        json_array_append_new(limits, json_pack("{s:o, s:I, s:I}", "name", json_of_text(str_of(limit->name)), "allowed",
                                                (json_int_t)limit->allowed, "needed",
                                                (json_int_t)limit_needed_for(limit, report->limits.connections)));
    json_t *root =
        json_pack("{s:b, s:o, s:s?, s:s?, s:s?, s:s?, s:o, s:o, s:o, s:o}", "go", report_is_go(report), "broker",
                  json_of_count(report->broker_id), "release", release_text(report), "release_evidence",
                  report->verdict.release_reason, "protocol", protocol_text(report), "protocol_evidence",
                  report->verdict.protocol_reason, "connections", json_of_count(report->limits.connections), "limits",
                  limits, "verified_segments", json_of_count(report->verified_segments), "verified_bytes",
                  json_of_count(report->verified_bytes));
    for (Section section = 0; section < SECTION_COUNT; section++)
        json_object_set_new(root, sections[section].key, sentences_to_json(report->sections[section]));
    json_print(root);
}
