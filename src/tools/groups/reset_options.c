/* reset_options.c - where --reset-offsets is asked to move the offsets. */
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/groups/groups.h"

typedef bool ReadValue(GroupsCommand *command, const char *option, GError **error);

static bool read_number(GroupsCommand *command, const char *option, GError **error)
{
    return options_get_number(command->options, option, INT64_MIN, INT64_MAX, &command->reset.number, error);
}

/* No record is older than 1970, and negative times have other meanings. */
static bool set_time(GroupsCommand *command, double time_ms)
{
    command->reset.number = (int64_t)MAX(time_ms, 0);
    return true;
}

static bool read_datetime(GroupsCommand *command, const char *option, GError **error)
{
    const char *text = options_get(command->options, option);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    if (!time)
        return fail(error, ERROR_CONFIG, CAUSE("Cannot parse argument '%s' of option %s", text, option),
                    REMEDY("Write it like 2024-12-31T23:59:00.000 for UTC, or add a zone such as +08:00."));
    /* GLib reads the seconds as a double, and may fall a microsecond short. */
    int milliseconds = (g_date_time_get_microsecond(time) + 1) / 1000;
    return set_time(command, (double)g_date_time_to_unix(time) * 1000 + milliseconds);
}

static bool read_duration(GroupsCommand *command, const char *option, GError **error)
{
    static const double unit_ms[] = {24 * 60 * 60 * 1000, 60 * 60 * 1000, 60 * 1000, 1000};
    const char *text = options_get(command->options, option);
    g_autoptr(GRegex) pattern =
        g_regex_new("\\AP(?=.)(?:(\\d+)D)?(?:T(?=.)(?:(\\d+)H)?(?:(\\d+)M)?(?:(\\d+(?:\\.\\d*)?)S)?)?\\z",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return fail(error, ERROR_CONFIG, CAUSE("Cannot parse argument '%s' of option %s", text, option),
                    REMEDY("Write it like P2D, PT15M or P1DT2H30M10S."));
    double duration_ms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(unit_ms); i++) {
        g_autofree char *count = g_match_info_fetch(match, (int)i + 1);
        duration_ms += count ? g_ascii_strtod(count, NULL) * unit_ms[i] : 0;
    }
    return set_time(command, (double)wall_ms() - duration_ms);
}

static bool read_plan(GroupsCommand *command, const char *option, GError **error)
{
    const char *const *groups = options_all(command->options, "group");
    const char *only_group = groups[0] && !groups[1] ? groups[0] : NULL;
    command->reset.plan = plan_file_read(command->arena, options_get(command->options, option), only_group, error);
    return command->reset.plan != NULL;
}

static const struct {
    const char *option;
    Reset reset;
    ReadValue *read_value;
} ways[] = {
    {"to-earliest", {RESET_TO_TIME, LOG_START}},
    {"to-latest", {RESET_TO_TIME, LOG_END}},
    {"to-current", {RESET_TO_CURRENT}},
    {"to-offset", {RESET_TO_OFFSET}, read_number},
    {"shift-by", {RESET_BY_SHIFT}, read_number},
    {"to-datetime", {RESET_TO_TIME}, read_datetime},
    {"by-duration", {RESET_TO_TIME}, read_duration},
    {"from-file", {RESET_FROM_FILE}, read_plan},
};

static bool read_way(GroupsCommand *command, GError **error)
{
    const char *chosen = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!options_has(command->options, ways[i].option))
            continue;
        if (chosen)
            return options_forbid_together(command->options, chosen, ways[i].option, error);
        chosen = ways[i].option;
        command->reset = ways[i].reset;
        if (ways[i].read_value && !ways[i].read_value(command, chosen, error))
            return false;
    }
    return chosen || fail(error, ERROR_CONFIG, CAUSE("Option [reset-offsets] needs to know where to"),
                          REMEDY("Add --to-earliest, --to-latest, --to-current, --to-offset, --shift-by, "
                                 "--to-datetime, --by-duration or --from-file."));
}

bool groups_read_reset(GroupsCommand *command, GError **error)
{
    const Options *options = command->options;
    if (!read_way(command, error))
        return false;
    if (!command->reset.plan && !options_has(options, "topic") && !options_has(options, "all-topics"))
        return fail(error, ERROR_CONFIG, CAUSE("One of the reset scopes should be defined: --all-topics, --topic."),
                    NO_REMEDY);
    if (!options_has(options, "execute") && !options_has(options, "dry-run"))
        fputs("WARN: No action will be performed as the --execute option is missing.\n", stderr);
    return true;
}
