/* shell.h - what the parts of zookeeper-shell share.
 *
 * It calls ZooKeeper's library itself. The sessions of zk/ repeat lost writes and hide ACLs and most of a node's
 * status, while a shell must do just what was typed and show all that came back.
 * Threads  The main one. Watches are printed by a thread of the library's.
 */
#pragma once

#define THREADED /* declares the blocking calls */
#include "zk/handle.h"

typedef struct {
    Properties *tls; /* set before it connects, or NULL */
    Arena arena;
    ZkSecurity security;
    ZkHandle *opened;
    zhandle_t *handle;
    GAsyncQueue *answers; /* to calls that have no blocking form */
    bool has_watches;
} Shell;

/* Prints the event of the connection. `address` may have a chroot. */
bool shell_connect(Shell *shell, const char *address, GError **error);
void shell_close(Shell *shell);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shell, shell_close)

/* Returns ZooKeeper's code, once the events of all earlier changes are printed. */
int shell_sync(Shell *shell, const char *path);

enum { MAX_OPERANDS = 3 };

/* One command, taken apart. */
typedef struct {
    Shell *shell;
    Arena *arena;
    const char *flags['z' + 1];         /* by letter: its value, "" if it takes none, or NULL if absent */
    const char *operands[MAX_OPERANDS]; /* NULL where there are fewer */
} Call;

/* A table of these ends with {0}. */
typedef struct {
    const char *name;
    const char *usage;
    bool (*run)(Call *call, GError **error);
    const char *flags; /* letters; ':' follows one that takes a value */
    size_t fewest_operands, most_operands;
    bool takes_no_path; /* otherwise that is the first operand */
} Verb;

extern const Verb shell_verbs[];

/* The words of a line, then NULL, in the arena. A word that starts with a quote ends at the next. NULL on error. */
const char **split_words(const char *line, Arena *arena, GError **error);

/* `words` are those after the verb. */
bool call_parse(Call *call, const Verb *verb, const char *const *words, GError **error);

/* "scheme:id:cdrwa,...", into the arena. */
bool acl_parse(const char *text, Arena *arena, struct ACL_vector *acl, GError **error);
void acl_print(const struct ACL_vector *acl);

/* Sets `error` to just these words, which scripts may match, and returns false. */
bool shell_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
