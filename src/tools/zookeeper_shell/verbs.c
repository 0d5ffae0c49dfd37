/* verbs.c - the shell's commands. Scripts parse their output, and match the words of their refusals. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sort.h"
#include "tools/zookeeper_shell/shell.h"

enum { ANY_VERSION = -1, USUAL_DATA_BYTES = 64 * KIB, SEQUENCE_BYTES = 16 };

/* ZooKeeper hangs up on a request over its jute.maxbuffer, which is this by default. */
#define MAX_REQUEST_BYTES (MIB - 1)

static bool check(int code, const char *path, GError **error)
{
    static const struct {
        int code;
        const char *words;
    } refusals[] = {
        {ZNONODE, "Node does not exist: "},
        {ZNODEEXISTS, "Node already exists: "},
        {ZNOTEMPTY, "Node not empty: "},
        {ZNOCHILDRENFOREPHEMERALS, "Ephemerals cannot have children: "},
        {ZBADVERSION, "version No is not valid : "},
        {ZNOAUTH, "Insufficient permission : "},
        {ZINVALIDACL, "Acl is not valid : "},
        {ZBADARGUMENTS, "Arguments are not valid : "},
        {ZUNIMPLEMENTED, "KeeperErrorCode = Unimplemented for "},
        {ZCONNECTIONLOSS, "KeeperErrorCode = ConnectionLoss for "},
    };
    if (code == ZOK)
        return true;
    if (code == ZBADARGUMENTS && path[1] && g_str_has_suffix(path, "/"))
        return shell_refuse(error, "Path must not end with / character");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (refusals[i].code == code)
            return shell_refuse(error, "%s%s", refusals[i].words, path);
    return shell_refuse(error, "KeeperErrorCode = %s for %s", zerror(code), path);
}

static void print_time(const char *name, int64_t ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(ms / 1000);
    g_autofree char *text = time ? g_date_time_format(time, "%a %b %d %T %Z %Y") : NULL;
    printf("%s = %s\n", name, text ?: "?");
}

static void print_stat(const struct Stat *stat)
{
    printf("cZxid = 0x%" PRIx64 "\n", stat->czxid);
    print_time("ctime", stat->ctime);
    printf("mZxid = 0x%" PRIx64 "\n", stat->mzxid);
    print_time("mtime", stat->mtime);
    printf("pZxid = 0x%" PRIx64 "\ncversion = %d\ndataVersion = %d\naclVersion = %d\nephemeralOwner = 0x%" PRIx64
           "\ndataLength = %d\nnumChildren = %d\n",
           stat->pzxid, stat->cversion, stat->version, stat->aversion, stat->ephemeralOwner, stat->dataLength,
           stat->numChildren);
}

/* ZooKeeper 3.4 took a word after the path where later ones take -w. */
static bool wants_watch(Call *call)
{
    bool wants = call->flags['w'] || call->operands[1];
    call->shell->has_watches |= wants;
    return wants;
}

/* It also took the version as a last word, which is `plain`. */
static bool read_version(const Call *call, const char *plain, int *version, GError **error)
{
    const char *text = call->flags['v'] ?: plain;
    int64_t number = ANY_VERSION;
    bool is_valid = !text || g_ascii_string_to_signed(text, 10, ANY_VERSION, INT32_MAX, &number, NULL);
    *version = (int)number;
    return is_valid || shell_refuse(error, "\"%s\" is not a version. Quote data that has spaces.", text);
}

static bool check_size(const char *data, GError **error)
{
    return !data || strlen(data) <= MAX_REQUEST_BYTES ||
           shell_refuse(error, "The data has %zu bytes, and ZooKeeper takes less than 1 MiB", strlen(data));
}

static int list_children(Call *call, const char *path, bool watches, StrArray *names, struct Stat *stat)
{
    struct String_vector children = {0};
    int code = zoo_get_children2(call->shell->handle, path, watches, &children, stat);
    ARENA_ARRAY_RESERVE(call->arena, names, (size_t)children.count);
    for (int i = 0; i < children.count; i++)
        ARRAY_PUSH(names, arena_text(call->arena, children.data[i]));
    deallocate_String_vector(&children);
    qsort(names->items, names->count, sizeof *names->items, compare_strs);
    return code;
}

/* The node and all under it, or NULL. A node's children come together, and before any of their own. */
static GPtrArray *list_tree(Call *call, bool watches, GError **error)
{
    char *root = (char *)call->operands[0];
    g_autoptr(GPtrArray) paths = g_ptr_array_new(), unvisited = g_ptr_array_new();
    g_ptr_array_add(paths, root);
    g_ptr_array_add(unvisited, root);
    while (unvisited->len > 0) {
        const char *path = g_ptr_array_steal_index(unvisited, unvisited->len - 1);
        StrArray names;
        struct Stat stat;
        int code = list_children(call, path, watches, &names, &stat);
        if ((code != ZNONODE || path == root) && !check(code, path, error))
            return NULL;
        FOR_EACH (name, names)
            g_ptr_array_add(paths, (char *)arena_printf(call->arena, "%s/%s", path[1] ? path : "", name->data).data);
        for (size_t i = 1; i <= names.count; i++)
            g_ptr_array_add(unvisited, paths->pdata[paths->len - i]);
    }
    return g_steal_pointer(&paths);
}

static bool run_ls(Call *call, GError **error)
{
    if (call->flags['R']) {
        g_autoptr(GPtrArray) paths = list_tree(call, wants_watch(call), error);
        for (guint i = 0; paths && i < paths->len; i++)
            puts(paths->pdata[i]);
        return paths != NULL;
    }
    StrArray names;
    struct Stat stat;
    if (!check(list_children(call, call->operands[0], wants_watch(call), &names, &stat), call->operands[0], error))
        return false;
    putchar('[');
    FOR_EACH (name, names)
        printf("%s%s", name == names.items ? "" : ", ", name->data);
    puts("]");
    if (call->flags['s'])
        print_stat(&stat);
    return true;
}

static bool run_ls2(Call *call, GError **error)
{
    call->flags['s'] = "";
    return run_ls(call, error);
}

static bool run_get(Call *call, GError **error)
{
    struct Stat stat = {.dataLength = USUAL_DATA_BYTES};
    char *data;
    int size;
    do {
        size = stat.dataLength;
        data = arena_alloc_raw(call->arena, (size_t)size);
        if (!check(zoo_get(call->shell->handle, call->operands[0], wants_watch(call), data, &size, &stat),
                   call->operands[0], error))
            return false;
    } while (size >= 0 && size < stat.dataLength);
    Str shown = size < 0 ? STR("null") : (Str){data, (size_t)size};
    fwrite(shown.data, 1, shown.size, stdout);
    putchar('\n');
    if (call->flags['s'])
        print_stat(&stat);
    return true;
}

static bool show_stat(Call *call, bool watches, GError **error)
{
    struct Stat stat;
    if (!check(zoo_exists(call->shell->handle, call->operands[0], watches, &stat), call->operands[0], error))
        return false;
    print_stat(&stat);
    return true;
}

static bool run_stat(Call *call, GError **error)
{
    return show_stat(call, wants_watch(call), error);
}

static bool run_set(Call *call, GError **error)
{
    const char *path = call->operands[0], *data = call->operands[1];
    int version;
    struct Stat stat;
    if (!read_version(call, call->operands[2], &version, error) || !check_size(data, error) ||
        !check(zoo_set2(call->shell->handle, path, data, (int)strlen(data), version, &stat), path, error))
        return false;
    if (call->flags['s'])
        print_stat(&stat);
    return true;
}

static bool run_create(Call *call, GError **error)
{
    const char *path = call->operands[0], *data = call->operands[1];
    bool is_sequential = call->flags['s'], is_ephemeral = call->flags['e'];
    if (call->flags['c'] && (is_sequential || is_ephemeral))
        return shell_refuse(error, "-c cannot be combined with -s or -e");
    struct ACL_vector acl = ZOO_OPEN_ACL_UNSAFE;
    if (!check_size(data, error) || (call->operands[2] && !acl_parse(call->operands[2], call->arena, &acl, error)))
        return false;
    int mode =
        call->flags['c'] ? ZOO_CONTAINER : (is_sequential ? ZOO_SEQUENCE : 0) | (is_ephemeral ? ZOO_EPHEMERAL : 0);
    size_t room = strlen(path) + SEQUENCE_BYTES;
    char *created = arena_alloc(call->arena, room);
    if (!check(
            zoo_create(call->shell->handle, path, data, data ? (int)strlen(data) : -1, &acl, mode, created, (int)room),
            path, error))
        return false;
    fprintf(stderr, "Created %s\n", created);
    return true;
}

static bool run_delete(Call *call, GError **error)
{
    int version;
    return read_version(call, call->operands[1], &version, error) &&
           check(zoo_delete(call->shell->handle, call->operands[0], version), call->operands[0], error);
}

static bool run_deleteall(Call *call, GError **error)
{
    g_autoptr(GPtrArray) paths = list_tree(call, false, error);
    for (guint left = paths ? paths->len : 0; left > 0; left--) {
        const char *path = paths->pdata[left - 1];
        int code = zoo_delete(call->shell->handle, path, ANY_VERSION);
        if (code != ZNONODE && !check(code, path, error))
            return false;
    }
    return paths != NULL;
}

static bool run_count(Call *call, GError **error)
{
    g_autoptr(GPtrArray) paths = list_tree(call, false, error);
    return paths && printf("%u\n", paths->len - 1) > 0;
}

static bool run_get_acl(Call *call, GError **error)
{
    struct ACL_vector acl = {0};
    struct Stat stat;
    if (!check(zoo_get_acl(call->shell->handle, call->operands[0], &acl, &stat), call->operands[0], error))
        return false;
    acl_print(&acl);
    deallocate_ACL_vector(&acl);
    if (call->flags['s'])
        print_stat(&stat);
    return true;
}

static bool run_set_acl(Call *call, GError **error)
{
    struct ACL_vector acl;
    int version;
    if (!acl_parse(call->operands[1], call->arena, &acl, error) || !read_version(call, NULL, &version, error))
        return false;
    g_autoptr(GPtrArray) tree = NULL;
    if (call->flags['R'] && !(tree = list_tree(call, false, error)))
        return false;
    for (guint i = 0; i < (tree ? tree->len : 1); i++) {
        const char *path = tree ? tree->pdata[i] : call->operands[0];
        if (!check(zoo_set_acl(call->shell->handle, path, version, &acl), path, error))
            return false;
    }
    return !call->flags['s'] || show_stat(call, false, error);
}

static bool run_addauth(Call *call, GError **error)
{
    const char *scheme = call->operands[0], *secret = call->operands[1];
    int code = zoo_add_auth(call->shell->handle, scheme, secret, (int)strlen(secret), NULL, NULL);
    return (code == ZOK && shell_sync(call->shell, "/") == ZOK) ||
           shell_refuse(error, "Authentication with the scheme %s failed, which ends the session", scheme);
}

static bool run_sync(Call *call, GError **error)
{
    return check(shell_sync(call->shell, call->operands[0]), call->operands[0], error) && puts("Sync is OK") >= 0;
}

const Verb shell_verbs[] = {
    {"addauth", "scheme auth", run_addauth, "", 2, 2, .takes_no_path = true},
    {"create", "[-s] [-e] [-c] path [data] [acl]", run_create, "sec", 1, 3},
    {"delete", "[-v version] path", run_delete, "v:", 1, 2},
    {"deleteall", "path", run_deleteall, "b:", 1, 1},
    {"get", "[-s] [-w] path", run_get, "sw", 1, 2},
    {"getAcl", "[-s] path", run_get_acl, "s", 1, 1},
    {"getAllChildrenNumber", "path", run_count, "", 1, 1},
    {"ls", "[-s] [-w] [-R] path", run_ls, "swR", 1, 2},
    {"ls2", "path", run_ls2, "", 1, 2},
    {"rmr", "path", run_deleteall, "", 1, 1},
    {"set", "[-s] [-v version] path data", run_set, "sv:", 2, 3},
    {"setAcl", "[-s] [-v version] [-R] path acl", run_set_acl, "sv:R", 2, 2},
    {"stat", "[-w] path", run_stat, "w", 1, 2},
    {"sync", "path", run_sync, "", 1, 1},
    {0},
};
