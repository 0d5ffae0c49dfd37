#include "acl/acl_set.h"
#include "tests/unit/unit.h"

/* Every name of 1 to 5 letters from "ab", so that prefixes nest deeply. */
enum { NAME_COUNT = 62, STEPS = 400 };

static const Caller alice = {{"User:alice", sizeof "User:alice" - 1}, "127.0.0.1"};

static Str name_of(Arena *arena, int number)
{
    char letters[8];
    size_t size = 0;
    for (int bits = number + 2; bits > 1; bits >>= 1)
        letters[size++] = "ab"[bits & 1];
    return arena_str(arena, (Str){letters, size});
}

/* With no entry, it removes the pattern. */
static void change(AclSet **set, AclPattern pattern, AclEntry *entry)
{
    AclResource *resource = acl_resource_new(&(ZkAcls){pattern, .entries = {entry, entry != NULL}});
    g_autoptr(AclSet) old = *set;
    *set = acl_set_new(old, (AclResourceArray){&resource, 1});
    acl_resource_unref(resource);
}

typedef struct {
    AclPattern pattern;
    AclPermission permission; /* to write, or PERMISSION_UNKNOWN while there is no ACL */
} Slot;

static void assert_same_as_a_scan(const AclSet *set, const Slot *slots, Str name)
{
    bool says[PERMISSION_ALLOW + 1] = {0};
    for (const Slot *slot = slots; slot < slots + 2 * NAME_COUNT; slot++)
        says[slot->permission] |=
            acl_pattern_matches(&(AclPattern){RESOURCE_TOPIC, PATTERN_MATCH, name}, &slot->pattern);
    AclVerdict verdict = acl_set_judge(set, &alice, RESOURCE_TOPIC, name);
    bool may_write = verdict.allowed & ACL_BIT(ACL_WRITE);
    if (verdict.has_acls != (says[PERMISSION_ALLOW] || says[PERMISSION_DENY]) ||
        may_write != (says[PERMISSION_ALLOW] && !says[PERMISSION_DENY]))
        ck_abort_msg("the verdict on %.*s is wrong", STR_ARGS(name));
}

TEST(acl_set, the_search_finds_what_a_scan_does_as_patterns_come_and_go)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_autoptr(AclSet) set = acl_set_new(NULL, (AclResourceArray){0});
    Slot slots[2 * NAME_COUNT];
    for (int i = 0; i < 2 * NAME_COUNT; i++)
        slots[i] = (Slot){
            {RESOURCE_TOPIC, i < NAME_COUNT ? PATTERN_LITERAL : PATTERN_PREFIXED, name_of(&arena, i % NAME_COUNT)}};

    const AclPermission choices[] = {PERMISSION_UNKNOWN, PERMISSION_UNKNOWN, PERMISSION_ALLOW, PERMISSION_DENY};
    for (int step = 0; step < STEPS; step++) {
        Slot *slot = &slots[g_rand_int_range(chance, 0, G_N_ELEMENTS(slots))];
        slot->permission = choices[g_rand_int_range(chance, 0, G_N_ELEMENTS(choices))];
        AclEntry entry = {alice.principal, ACL_WILDCARD, ACL_WRITE, slot->permission};
        change(&set, slot->pattern, slot->permission ? &entry : NULL);
        for (int i = 0; i < NAME_COUNT; i++)
            assert_same_as_a_scan(set, slots, slots[i].pattern.name);
    }
}
