#include "broker/logbook.h"

#include <errno.h>

#include "base/error.h"
#include "base/loggers.h"
#include "config/scoped.h"
#include "config/setting.h"

static bool set_level(const char *pair, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
    g_autofree char *level_name = g_ascii_strup(parts[0] && parts[1] ? g_strstrip(parts[1]) : "", -1);
    LogLevel level = LEVEL_OFF;
    if (!g_str_equal(level_name, "OFF") && !log_level_parse(level_name, &level))
        return fail(error, ERROR_CONFIG, CAUSE("odradek.logging.levels has \"%s\"", pair),
                    REMEDY("Write each as logger=LEVEL, such as root=WARN."));
    Logger logger = logger_find(g_strstrip(parts[0]));
    if (logger == NO_LOGGER)
        LOG_WARN("odradek.logging.levels names %s, which is not among this broker's loggers and is ignored", parts[0]);
    else
        logger_set_level(logger, level);
    return true;
}

static bool open_in(const char *folder, const char *name, LogStream stream, Rotation rotation, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail(error, ERROR_STORAGE, CAUSE("cannot create %s: %s", folder, g_strerror(errno)), NO_REMEDY);
    return output_file_open(logging_output(stream), path, rotation, error);
}

static bool open_chosen_folder(const char *folder, Rotation rotation, GError **error)
{
    LOG_INFO("Logging to %s/server.log", folder);
    if (open_in(folder, "state-change.log", STATE_CHANGE_LOG, rotation, error) &&
        open_in(folder, "server.log", SERVER_LOG, rotation, error))
        return true;
    g_prefix_error(error, "odradek.logging.dir: ");
    return false;
}

/* Nobody has asked for these, so one that cannot be written stops no start: its lines go to standard output. */
static void open_scripts_files(Rotation rotation)
{
    const char *daemons_output = g_getenv("ODRADEK_OUTPUT"), *folder = g_getenv("LOG_DIR");
    if (daemons_output)
        output_file_open(logging_output(SERVER_LOG), daemons_output, rotation, NULL);
    g_autoptr(GError) error = NULL;
    if (!folder || !*folder || !open_in(folder, "state-change.log", STATE_CHANGE_LOG, rotation, &error))
        logging_output(STATE_CHANGE_LOG)->descriptor = logging_output(SERVER_LOG)->descriptor;
    if (error)
        LOG_INFO("Changes of leader and ISR are logged here, since LOG_DIR is of no use: %s", error->message);
}

bool logbook_open(const Properties *written, GError **error)
{
    ScopedSettings file = scoped_to_file(written);
    if (g_str_equal(scoped_text(&file, "odradek.logging.format"), "json"))
        logging_set_layout(LAYOUT_JSON);
    Rotation rotation = {scoped_number(&file, "odradek.logging.max.bytes"),
                         (int)scoped_number(&file, "odradek.logging.max.files")};
    const char *folder = scoped_text(&file, "odradek.logging.dir") ?: "";
    if (!*folder)
        open_scripts_files(rotation);
    else if (!open_chosen_folder(folder, rotation, error))
        return false;

    g_auto(GStrv) pairs = setting_split_list(scoped_text(&file, "odradek.logging.levels"));
    for (char **pair = pairs; *pair; pair++)
        if (**pair && !set_level(*pair, error))
            return false;
    return true;
}

void logbook_reopen(void)
{
    for (LogStream stream = 0; stream < LOG_STREAM_COUNT; stream++)
        output_file_reopen(logging_output(stream));
}
