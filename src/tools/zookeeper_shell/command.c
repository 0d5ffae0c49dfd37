/* command.c - zookeeper-shell: one command from the command line, or many from standard input. */
#include "tools/command.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/nearest_name.h"
#include "tools/connect.h"
#include "tools/console/line_reader.h"
#include "tools/user_file.h"
#include "tools/zookeeper_shell/shell.h"

#define MAX_LINE_BYTES (2 * MIB)

static bool is_farewell(const char *word)
{
    return g_str_equal(word, "quit") || g_str_equal(word, "exit") || g_str_equal(word, "close");
}

static void list_verbs(void)
{
    fputs("ZooKeeper -server host:port cmd args\n", stderr);
    for (const Verb *verb = shell_verbs; verb->name; verb++)
        fprintf(stderr, "\t%s %s\n", verb->name, verb->usage);
    fputs("\tquit\n", stderr);
}

static const Verb *find_verb(const char *name, GError **error)
{
    NearestName nearest = {.typed = name};
    for (const Verb *verb = shell_verbs; verb->name; verb++) {
        if (g_str_equal(verb->name, name))
            return verb;
        nearest_name_consider(&nearest, verb->name);
    }
    fail(error, ERROR_CONFIG, CAUSE("Command not found: %s", name),
         nearest.best ? REMEDY("Did you mean %s?", nearest.best) : REMEDY("help lists the commands."));
    return NULL;
}

static bool run_words(Shell *shell, const char *const *words, Arena *arena, GError **error)
{
    if (g_str_equal(words[0], "help")) {
        list_verbs();
        return true;
    }
    const Verb *verb = find_verb(words[0], error);
    Call call = {shell, arena};
    bool succeeded = verb && call_parse(&call, verb, words + 1, error) && verb->run(&call, error);
    if (shell->has_watches)
        shell_sync(shell, "/"); /* so that an event is printed before the next command's output */
    return succeeded;
}

typedef struct {
    bool has_ended;
    bool has_failed; /* the latest command, which sets the exit status */
} Dialogue;

static void run_line(Shell *shell, Str line, Dialogue *dialogue, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *text = arena_cstr(&arena, line) ?: "";
    const char **words = NULL;
    if (strlen(text) != line.size)
        shell_refuse(error, "A line holds a NUL. Save the commands as UTF-8, not UTF-16.");
    else
        words = split_words(skip_byte_order_mark(text), &arena, error);
    if (words && !words[0])
        return;
    if (words && is_farewell(words[0]))
        dialogue->has_ended = true;
    else
        dialogue->has_failed = !words || !run_words(shell, words, &arena, error);
}

static bool run_dialogue(Shell *shell, const char *address)
{
    bool is_interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    g_auto(LineReader) reader = {.max_line_bytes = MAX_LINE_BYTES};
    Dialogue dialogue = {0};
    while (!dialogue.has_ended) {
        if (is_interactive)
            printf("[zk: %s %d] ", address, (int)reader.line_number);
        fflush(stdout);
        Str line;
        LineStatus status;
        while ((status = line_reader_next(&reader, -1, &line)) == LINE_NOT_YET)
            continue;
        g_autoptr(GError) error = NULL;
        if (status == LINE_READ)
            run_line(shell, line, &dialogue, &error);
        else if (status == LINE_TOO_LONG)
            shell_refuse(&error, "Line %d is longer than 2 MiB", (int)reader.line_number);
        else if (status == LINE_FAILED)
            shell_refuse(&error, "Cannot read standard input: %s", g_strerror(errno));
        dialogue.has_ended |= status == LINE_END || status == LINE_FAILED;
        if (error) {
            dialogue.has_failed = true;
            fflush(stdout);
            fprintf(stderr, "%s\n", error->message);
        }
    }
    return !dialogue.has_failed;
}

/* Kafka's script takes the flag anywhere after the address. Returns the other words, or NULL on error. */
static const char *const *take_tls_file(Arena *arena, const char *const *words, const char **path, GError **error)
{
    const char **others = ARENA_NEW_ARRAY(arena, const char *, g_strv_length((char **)words) + 1);
    for (const char **next = others; *words; words++) {
        if (!g_str_equal(*words, "-zk-tls-config-file") && !g_str_equal(*words, "--zk-tls-config-file")) {
            *next++ = *words;
        } else if (!(*path = *++words)) {
            shell_refuse(error, "-zk-tls-config-file needs the name of a file.");
            return NULL;
        }
    }
    return others;
}

static bool run_shell(const Options *options, GError **error)
{
    const char *const *words = options_words(options);
    const char *address = options_get(options, "server") ?: *words++;
    if (!address)
        return fail(error, ERROR_CONFIG, CAUSE("ZooKeeper's address is missing"),
                    REMEDY("Give one, such as localhost:2181."));
    g_auto(Shell) shell = {0};
    const char *tls_file = options_get(options, "zk-tls-config-file");
    g_auto(Arena) arena = {0};
    if (!(words = take_tls_file(&arena, words, &tls_file, error)) ||
        (tls_file && !(shell.tls = properties_load(tls_file, error))))
        return false;

    /* Scripts skip these lines by their number, or by their words. */
    printf("Connecting to %s\n", address);
    if (!words[0])
        puts("Welcome to ZooKeeper!\nJLine support is disabled");
    fflush(stdout);
    if (!shell_connect(&shell, address, error))
        return false;
    if (!words[0])
        return run_dialogue(&shell, address);
    /* Scripts often quote the whole command. */
    if (!words[1] && strchr(words[0], ' ') && !(words = split_words(words[0], &arena, error)))
        return false;
    return !words[0] || is_farewell(words[0]) || run_words(&shell, words, &arena, error);
}

const Command zookeeper_shell_command = {
    "zookeeper-shell",
    "Reads and changes znodes. Without a command it reads them from standard input; help lists them.",
    (const Option[]){
        {"server", "host:port,.../chroot", "The address, as zkCli.sh takes it."}, ZK_TLS_CONFIG_OPTION, {0}},
    run_shell,
    .examples = "localhost:2181 ls /brokers/ids\nlocalhost:2181 get /controller",
    .words = "HOST:PORT[/CHROOT] [COMMAND]",
    .words_end_flags = true,
};
