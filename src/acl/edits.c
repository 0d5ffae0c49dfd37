#include "acl/edits.h"

/* An attempt fails only because another writer's has succeeded. */
enum { EDITS_IN_A_BATCH = 100, MAX_ATTEMPTS = 100 };

const AclBinding *acl_filters_find(AclBindingArray filters, const AclPattern *pattern, const AclEntry *entry)
{
    FOR_EACH (filter, filters)
        if (acl_pattern_matches(&filter->pattern, pattern) && acl_entry_matches(&filter->entry, entry))
            return filter;
    return NULL;
}

static Refusal refuse_edit(Arena *arena, KafkaError code, const AclEdit *edit, const char *cause)
{
    return REFUSE(arena, code, "Cannot change %.1000s in ZooKeeper: %.1000s.", zk_acl_path(arena, &edit->pattern),
                  cause);
}

static void plan(const AclEditor *editor, Arena *scratch, AclEdit *edit, AclBindingArray filters, const ZkAcls *read,
                 ZkWriteArray *writes)
{
    edit->refusal = read->fault ? refuse_edit(editor->arena, KAFKA_UNKNOWN_SERVER_ERROR, edit, read->fault) : ACCEPTED;
    AclEntryArray entries;
    ARENA_ARRAY_RESERVE(scratch, &entries, read->entries.count + edit->additions.count);
    ARENA_ARRAY_RESERVE(scratch, &edit->matched, read->entries.count);
    FOR_EACH (entry, read->entries)
        ARRAY_PUSH(acl_filters_find(filters, &edit->pattern, entry) ? &edit->matched : &entries, *entry);
    FOR_EACH (entry, edit->additions)
        ARRAY_PUSH(&entries, *entry);
    acl_entries_normalize(&entries);
    if (!read->fault && (edit->matched.count > 0 || entries.count != read->entries.count))
        zk_plan_acl_change(scratch, read, entries, editor->spelling, writes);
}

static void keep_matched(Arena *arena, AclEdit *edit)
{
    AclEntryArray matched = edit->matched;
    ARENA_ARRAY_RESERVE(arena, &edit->matched, matched.count);
    FOR_EACH (entry, matched)
        ARRAY_PUSH(&edit->matched, (AclEntry){arena_str(arena, entry->principal), arena_str(arena, entry->host),
                                              entry->operation, entry->permission});
}

/* All or none. */
static ZkStatus attempt(const AclEditor *editor, AclEdits edits, AclBindingArray filters)
{
    g_auto(Arena) scratch = {0};
    AclPatternArray patterns;
    ARENA_ARRAY_RESERVE(&scratch, &patterns, edits.count);
    FOR_EACH (edit, edits)
        ARRAY_PUSH(&patterns, edit->pattern);
    ZkAclsArray read;
    ZkStatus status = zk_read_acls(editor->zk, &scratch, patterns, &read);
    if (status != ZK_OK)
        return status;

    ZkWriteArray writes;
    ARENA_ARRAY_RESERVE(&scratch, &writes, edits.count * ZK_MAX_WRITES_FOR_ACLS);
    for (size_t i = 0; i < edits.count; i++) {
        plan(editor, &scratch, &edits.items[i], filters, &read.items[i], &writes);
        keep_matched(editor->arena, &edits.items[i]);
    }
    return writes.count > 0 ? zk_multi(editor->zk, writes.items, writes.count) : ZK_OK;
}

static ZkStatus edit_alone(const AclEditor *editor, AclEdit *edit, AclBindingArray filters)
{
    for (int attempts = 1;; attempts++) {
        ZkStatus status = attempt(editor, (AclEdits){edit, 1}, filters);
        if (attempts == MAX_ATTEMPTS || (status != ZK_BAD_VERSION && status != ZK_NODE_EXISTS && status != ZK_NO_NODE))
            return status;
        if (status == ZK_NO_NODE && (status = zk_ensure_acl_parents(editor->zk, &edit->pattern)) != ZK_OK)
            return status;
    }
}

static void edit_batch(const AclEditor *editor, AclEdits edits, AclBindingArray filters)
{
    ZkStatus of_all = attempt(editor, edits, filters);
    if (of_all == ZK_OK)
        return;
    FOR_EACH (edit, edits) {
        ZkStatus status = zk_is_interruption(of_all) ? of_all : edit_alone(editor, edit, filters);
        KafkaError code = zk_is_interruption(status) ? KAFKA_REQUEST_TIMED_OUT : KAFKA_UNKNOWN_SERVER_ERROR;
        if (status != ZK_OK)
            edit->refusal = refuse_edit(editor->arena, code, edit, zk_status_text(status));
    }
}

void acl_edit(const AclEditor *editor, AclEdits edits, AclBindingArray filters)
{
    for (size_t done = 0; done < edits.count; done += EDITS_IN_A_BATCH)
        edit_batch(editor, (AclEdits){edits.items + done, MIN(edits.count - done, EDITS_IN_A_BATCH)}, filters);
}
