#include "acl/acl_set.h"

#include "base/lock.h"

struct AclSet {
    RefCount refs;
    AclResourceArray resources;
    size_t unreadable_count;

    Mutex lock;
    GHashTable *writers; /* principal -> GPtrArray of the topic patterns that allow it to write; NULL until needed */
};

static Str copy_to(char **room, Str text)
{
    Str copy = {memcpy(*room, text.data, text.size), text.size};
    *room += text.size;
    return copy;
}

/* One allocation holds the resource, its entries and their text. */
AclResource *acl_resource_new(const ZkAcls *read)
{
    size_t text_bytes = read->pattern.name.size;
    FOR_EACH (entry, read->entries)
        text_bytes += entry->principal.size + entry->host.size;
    AclResource *resource = g_malloc(sizeof *resource + read->entries.count * sizeof(AclEntry) + text_bytes);
    AclEntry *entries = (AclEntry *)(resource + 1);
    char *room = (char *)(entries + read->entries.count);

    *resource = (AclResource){.pattern = read->pattern, .is_unreadable = read->fault != NULL, .entries = {entries}};
    refcount_init(&resource->refs);
    resource->pattern.name = copy_to(&room, read->pattern.name);
    FOR_EACH (entry, read->entries) {
        AclEntry *copy = ARRAY_PUSH(&resource->entries, *entry);
        copy->principal = copy_to(&room, entry->principal);
        copy->host = copy_to(&room, entry->host);
    }
    return resource;
}

void acl_resource_unref(AclResource *resource)
{
    if (refcount_drop(&resource->refs))
        g_free(resource);
}

/* How many of the resources sort before the pattern, or are it. */
static size_t count_up_to(AclResourceArray resources, const AclPattern *pattern)
{
    size_t low = 0, high = resources.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (acl_pattern_compare(&resources.items[middle]->pattern, pattern) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void keep(AclSet *set, AclResource *resource)
{
    refcount_take(&resource->refs);
    ARRAY_PUSH(&set->resources, resource);
    set->unreadable_count += resource->is_unreadable;
}

AclSet *acl_set_new(const AclSet *base, AclResourceArray changes)
{
    AclResourceArray old = base ? base->resources : (AclResourceArray){0};
    AclSet *set = g_new(AclSet, 1);
    *set = (AclSet){.resources = {g_new(AclResource *, old.count + changes.count)}, .lock = MUTEX_INIT(LOCK_LEAF)};
    refcount_init(&set->refs);

    size_t next = 0;
    FOR_EACH (change, changes) {
        for (size_t end = count_up_to(old, &(*change)->pattern); next < end; next++)
            if (next + 1 < end || acl_pattern_compare(&old.items[next]->pattern, &(*change)->pattern) != 0)
                keep(set, old.items[next]);
        if ((*change)->entries.count > 0 || (*change)->is_unreadable)
            keep(set, *change);
    }
    for (; next < old.count; next++)
        keep(set, old.items[next]);
    return set;
}

AclSet *acl_set_ref(AclSet *set)
{
    refcount_take(&set->refs);
    return set;
}

void acl_set_unref(AclSet *set)
{
    if (!refcount_drop(&set->refs))
        return;
    g_clear_pointer(&set->writers, g_hash_table_unref);
    FOR_EACH (resource, set->resources)
        acl_resource_unref(*resource);
    g_free(set->resources.items);
    g_free(set);
}

AclResourceArray acl_set_resources(const AclSet *set)
{
    return set->resources;
}

size_t acl_set_unreadable_count(const AclSet *set)
{
    return set->unreadable_count;
}

static AclResource **find(const AclSet *set, const AclPattern *pattern)
{
    size_t count = count_up_to(set->resources, pattern);
    AclResource **last = count ? &set->resources.items[count - 1] : NULL;
    return last && acl_pattern_compare(&(*last)->pattern, pattern) == 0 ? last : NULL;
}

AclResourceArray acl_set_candidates(const AclSet *set, const AclPattern *filter)
{
    if (!acl_pattern_is_definite(filter))
        return set->resources;
    AclResource **only = find(set, filter);
    return (AclResourceArray){only, only != NULL};
}

/* What the entries that concern one caller say. */
typedef struct {
    const Caller *caller;
    bool has_acls;
    AclOperations allowed, denied;
} Tally;

static void tally_principal(Tally *tally, AclEntryArray entries, Str principal)
{
    size_t low = 0, high = entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(entries.items[middle].principal, principal) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < entries.count && str_equal(entries.items[i].principal, principal); i++) {
        const AclEntry *entry = &entries.items[i];
        if (!str_equal(entry->host, ACL_WILDCARD) && !str_equal(entry->host, str_of(tally->caller->address)))
            continue;
        AclOperations operations = entry->operation == ACL_ALL ? ACL_EVERY_OPERATION : ACL_BIT(entry->operation);
        *(entry->permission == PERMISSION_ALLOW ? &tally->allowed : &tally->denied) |= operations;
    }
}

static void tally_resource(Tally *tally, const AclResource *resource)
{
    tally->has_acls = true;
    if (resource->is_unreadable)
        tally->denied = ACL_EVERY_OPERATION;
    tally_principal(tally, resource->entries, tally->caller->principal);
    tally_principal(tally, resource->entries, ACL_EVERY_USER);
}

static void tally_literal(Tally *tally, const AclSet *set, ResourceType type, Str name)
{
    AclResource **found = find(set, &(AclPattern){type, PATTERN_LITERAL, name});
    if (found)
        tally_resource(tally, *found);
}

/* The pattern that sorts just before a name is either its longest prefix, or shows how long one can be. So each search
 * shortens the name, and the cost does not grow with the prefixes that lie between. */
static void tally_prefixes(Tally *tally, const AclSet *set, ResourceType type, Str name)
{
    AclResourceArray earlier = set->resources;
    while (name.size > 0 && (earlier.count = count_up_to(earlier, &(AclPattern){type, PATTERN_PREFIXED, name})) > 0) {
        const AclResource *nearest = earlier.items[--earlier.count];
        if (nearest->pattern.type != type || nearest->pattern.pattern_type != PATTERN_PREFIXED)
            return;
        Str prefix = nearest->pattern.name;
        size_t shared = 0;
        while (shared < MIN(prefix.size, name.size) && prefix.data[shared] == name.data[shared])
            shared++;
        if (shared == prefix.size)
            tally_resource(tally, nearest);
        name.size = shared;
    }
}

static AclOperations with_implied(AclOperations allowed)
{
    if (allowed & (ACL_BIT(ACL_READ) | ACL_BIT(ACL_WRITE) | ACL_BIT(ACL_DELETE) | ACL_BIT(ACL_ALTER)))
        allowed |= ACL_BIT(ACL_DESCRIBE);
    if (allowed & ACL_BIT(ACL_ALTER_CONFIGS))
        allowed |= ACL_BIT(ACL_DESCRIBE_CONFIGS);
    return allowed;
}

AclVerdict acl_set_judge(const AclSet *set, const Caller *caller, ResourceType type, Str name)
{
    Tally tally = {caller};
    tally_literal(&tally, set, type, name);
    tally_literal(&tally, set, type, ACL_WILDCARD);
    tally_prefixes(&tally, set, type, name);
    return (AclVerdict){tally.has_acls, with_implied(tally.allowed) & ~tally.denied};
}

static GHashTable *index_writers(AclResourceArray resources)
{
    GHashTable *writers = g_hash_table_new_full(str_key_hash, str_key_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (resource, resources) {
        if ((*resource)->pattern.type != RESOURCE_TOPIC)
            continue;
        FOR_EACH (entry, (*resource)->entries) {
            if (entry->permission != PERMISSION_ALLOW || (entry->operation != ACL_WRITE && entry->operation != ACL_ALL))
                continue;
            GPtrArray *patterns = g_hash_table_lookup(writers, &entry->principal);
            if (!patterns)
                g_hash_table_insert(writers, &entry->principal, patterns = g_ptr_array_new());
            g_ptr_array_add(patterns, *resource);
        }
    }
    return writers;
}

static const GPtrArray *patterns_to_write(AclSet *set, Str principal)
{
    LOCK_SCOPE(&set->lock);
    set->writers = set->writers ?: index_writers(set->resources);
    return g_hash_table_lookup(set->writers, &principal);
}

/* A denial counts only if it covers every name that the pattern does. */
static bool lets_write_under(const AclSet *set, const Caller *caller, const AclResource *resource)
{
    Tally own = {caller}, wider = {caller};
    tally_resource(&own, resource);
    if (resource->pattern.pattern_type == PATTERN_PREFIXED || !str_equal(resource->pattern.name, ACL_WILDCARD))
        tally_prefixes(&wider, set, RESOURCE_TOPIC, resource->pattern.name);
    return own.allowed & ~own.denied & ~wider.denied & ACL_BIT(ACL_WRITE);
}

bool acl_set_lets_write_some_topic(AclSet *set, const Caller *caller, bool allows_without_acls)
{
    Tally everywhere = {caller};
    tally_literal(&everywhere, set, RESOURCE_TOPIC, ACL_WILDCARD);
    if (everywhere.denied & ACL_BIT(ACL_WRITE))
        return false;
    if (allows_without_acls)
        return true;

    const GPtrArray *lists[] = {patterns_to_write(set, caller->principal), patterns_to_write(set, ACL_EVERY_USER)};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; lists[list] && i < lists[list]->len; i++)
            if (lets_write_under(set, caller, lists[list]->pdata[i]))
                return true;
    return false;
}
