/* A call is announced before it is made, so what it did is looked up when the next one is. */
#include "tests/unit/power.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

/* A file or a directory, under whatever name. */
typedef struct {
    int descriptor;      /* keeps the inode from being used again */
    GPtrArray *listings; /* of a directory: the durable one, and each since. A listing is a GTree of Nodes by name */
    GString *synced;     /* of a file */
    size_t least_size;   /* since that sync */
} Node;

static struct {
    GMutex lock;
    GHashTable *nodes; /* by inode */
    Node *root;
    char *changed_path;
    unsigned changes;
} power;

static void free_node(void *object)
{
    Node *node = object;
    close(node->descriptor);
    if (node->listings)
        g_ptr_array_unref(node->listings);
    else
        g_string_free(node->synced, true);
    g_free(node);
}

static Node *known_node(ino_t inode)
{
    return g_hash_table_lookup(power.nodes, GSIZE_TO_POINTER(inode));
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static GTree *listing_new(void)
{
    return g_tree_new_full(compare_names, NULL, g_free, NULL);
}

/* NULL if there is no such file. One that was not known is durably empty. */
static Node *node_at(int directory, const char *path)
{
    struct stat status;
    int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) < 0) {
        if (errno != ENOENT)
            ck_abort_msg("cannot watch %s: %s", path, g_strerror(errno));
        return NULL;
    }
    Node *node = known_node(status.st_ino);
    if (node) {
        close(descriptor);
        return node;
    }
    node = g_new0(Node, 1);
    node->descriptor = descriptor;
    if (S_ISDIR(status.st_mode)) {
        node->listings = g_ptr_array_new_with_free_func((GDestroyNotify)g_tree_unref);
        g_ptr_array_add(node->listings, listing_new());
    } else {
        node->synced = g_string_new(NULL);
    }
    g_hash_table_insert(power.nodes, GSIZE_TO_POINTER(status.st_ino), node);
    return node;
}

/* The lock file is left out: it says that the page cache has survived. */
static GTree *add_listing(Node *directory)
{
    GTree *listing = listing_new();
    char entries[16 * 1024] __attribute__((aligned(8)));
    lseek(directory->descriptor, 0, SEEK_SET);
    for (ssize_t size; (size = getdents64(directory->descriptor, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            const char *name = entry->d_name;
            at += entry->d_reclen;
            if (g_str_equal(name, ".") || g_str_equal(name, "..") || g_str_equal(name, ".lock"))
                continue;
            Node *node = known_node(entry->d_ino) ?: node_at(directory->descriptor, name);
            if (node)
                g_tree_insert(listing, g_strdup(name), node);
        }
    }
    g_ptr_array_add(directory->listings, listing);
    return listing;
}

static size_t size_of(const Node *file)
{
    return (size_t)lseek(file->descriptor, 0, SEEK_END);
}

static void read_file(const Node *file, GString *contents)
{
    g_string_set_size(contents, size_of(file));
    g_string_truncate(contents, (size_t)MAX(pread(file->descriptor, contents->str, contents->len, 0), 0));
}

static void sync_node(Node *node, bool with_all_below)
{
    if (!node->listings) {
        read_file(node, node->synced);
        node->least_size = node->synced->len;
        return;
    }
    g_ptr_array_set_size(node->listings, 0);
    for (GTreeNode *each = g_tree_node_first(add_listing(node)); with_all_below && each; each = g_tree_node_next(each))
        sync_node(g_tree_node_value(each), true);
}

static void look_at_last_change(void)
{
    g_autofree char *path = g_steal_pointer(&power.changed_path);
    if (!path)
        return;
    g_autofree char *parent_path = g_path_get_dirname(path);
    Node *parent = node_at(AT_FDCWD, parent_path), *node = node_at(AT_FDCWD, path);
    if (parent)
        add_listing(parent);
    if (node && !node->listings)
        node->least_size = MIN(node->least_size, size_of(node));
}

void power_forget(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&power.lock);
    g_clear_pointer(&power.nodes, g_hash_table_unref);
    g_clear_pointer(&power.changed_path, g_free);
}

void power_watch(void)
{
    power_forget();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&power.lock);
    power.nodes = g_hash_table_new_full(NULL, NULL, NULL, free_node);
    power.root = node_at(AT_FDCWD, unit_directory());
    sync_node(power.root, true);
    power.changes++;
}

/* An open changes a file by creating or emptying it. Of those that are there, only drafts are emptied. */
static bool changes_name_or_shrinks(DiskCall call, const char *path)
{
    if (call == DISK_OPEN)
        return g_str_has_suffix(path, ".tmp") || access(path, F_OK) < 0;
    return call == DISK_RESIZE || call == DISK_RENAME || call == DISK_REMOVE || call == DISK_MAKE_DIRECTORY;
}

void power_note_call(DiskCall call, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&power.lock);
    if (!power.nodes)
        return;
    look_at_last_change();
    bool is_sync = call == DISK_SYNC || call == DISK_SYNC_FILE_SYSTEM;
    Node *synced = is_sync ? node_at(AT_FDCWD, path) : NULL;
    if (synced)
        sync_node(synced, call == DISK_SYNC_FILE_SYSTEM);
    if (changes_name_or_shrinks(call, path))
        power.changed_path = g_strdup(path);
    power.changes += is_sync || call == DISK_WRITE || power.changed_path;
}

unsigned power_count_changes(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&power.lock);
    return power.changes;
}

/* By the path and not by turn, so that a change to one file leaves the fate of the others alone. */
static guint choose(Loss loss, const char *path, guint count)
{
    return (guint)(((g_str_hash(path) ^ loss.seed * 0x9e3779b9u) * 0x85ebca6bu) >> 16) % count;
}

static void find_remains(const Node *file, guint kept, GString *contents)
{
    if (kept == NO_BYTES) {
        g_string_append_len(contents, file->synced->str, (gssize)file->synced->len);
        return;
    }
    read_file(file, contents);
    size_t intact = 0;
    while (intact < MIN(file->least_size, contents->len) && contents->str[intact] == file->synced->str[intact])
        intact++;
    if (kept == HALF_THE_BYTES)
        g_string_truncate(contents, intact + (contents->len - intact) / 2);
    else if (kept == ZEROS)
        memset(contents->str + intact, 0, contents->len - intact);
}

/* An image is a row of these: a path with its NUL, a size that is -1 for a directory, and that many bytes. */
static void add_to_image(GString *image, const char *path, gssize size, const char *contents)
{
    g_string_append_len(image, path, (gssize)strlen(path) + 1);
    g_string_append_len(image, (const char *)&size, sizeof size);
    g_string_append_len(image, contents, MAX(size, 0));
}

static GTree *surviving_listing(Node *directory, const char *path, Loss loss)
{
    GPtrArray *listings = directory->listings;
    /* The operator made the log directories, long ago. */
    if (loss.names == ALL_NAMES || directory == power.root)
        return listings->pdata[listings->len - 1];
    return listings->pdata[loss.names == NO_NAMES ? 0 : choose(loss, path, listings->len)];
}

static void add_directory(GString *image, Node *directory, const char *path, Loss loss)
{
    /* Another thread's call may have been under way at the last look. */
    add_listing(directory);
    for (GTreeNode *each = g_tree_node_first(surviving_listing(directory, path, loss)); each;
         each = g_tree_node_next(each)) {
        Node *node = g_tree_node_value(each);
        g_autofree char *below = g_strconcat(path, "/", (char *)g_tree_node_key(each), NULL);
        if (node->listings) {
            add_to_image(image, below, -1, "");
            add_directory(image, node, below, loss);
            continue;
        }
        g_autoptr(GString) contents = g_string_new(NULL);
        find_remains(node, loss.bytes == ANY_DAMAGE ? choose(loss, below, ANY_DAMAGE) : loss.bytes, contents);
        add_to_image(image, below, (gssize)contents->len, contents->str);
    }
    g_ptr_array_set_size(directory->listings, (gint)directory->listings->len - 1);
}

GBytes *power_image(Loss loss)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&power.lock);
    look_at_last_change();
    GString *image = g_string_new(NULL);
    add_directory(image, power.root, "", loss);
    return g_string_free_to_bytes(image);
}

void power_restore(GBytes *image)
{
    unit_empty_directory();
    gsize left;
    const char *at = g_bytes_get_data(image, &left);
    for (const char *end = at + left; at < end;) {
        g_autofree char *path = g_strconcat(unit_directory(), at, NULL);
        gssize size;
        at += strlen(at) + 1;
        memcpy(&size, at, sizeof size);
        at += sizeof size;
        if (size < 0 ? mkdir(path, 0777) < 0 : !g_file_set_contents_full(path, at, size, 0, 0666, NULL))
            ck_abort_msg("cannot restore %s", path);
        at += MAX(size, 0);
    }
}

void power_cut(Loss loss)
{
    g_autoptr(GBytes) image = power_image(loss);
    power_restore(image);
    power_watch();
}
