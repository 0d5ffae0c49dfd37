#include "acl/current.h"

#include <sched.h>
#include <stdalign.h>

#include "base/lock.h"

enum { LANE_COUNT = 64, CACHE_LINE_BYTES = 64 };

struct CurrentAcls {
    AclSet *_Atomic set;
    _Atomic uint64_t generation;
    struct {
        alignas(CACHE_LINE_BYTES) Mutex lock;
    } lanes[LANE_COUNT];
};

CurrentAcls *current_acls_new(void)
{
    CurrentAcls *current = g_aligned_alloc0(1, sizeof *current, alignof(CurrentAcls));
    for (size_t i = 0; i < LANE_COUNT; i++)
        current->lanes[i].lock = MUTEX_INIT(LOCK_LEAF);
    return current;
}

void current_acls_free(CurrentAcls *current)
{
    current_acls_replace(current, NULL);
    g_aligned_free(current);
}

void current_acls_replace(CurrentAcls *current, AclSet *set)
{
    g_autoptr(AclSet) old G_GNUC_UNUSED = atomic_exchange(&current->set, set);
    current->generation++;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        mutex_lock(&current->lanes[i].lock);
        mutex_unlock(&current->lanes[i].lock);
    }
}

uint64_t current_acls_generation(const CurrentAcls *current)
{
    return current->generation;
}

static Mutex *own_lane(CurrentAcls *current)
{
    return &current->lanes[(unsigned)sched_getcpu() % LANE_COUNT].lock;
}

AclSet *current_acls_get(CurrentAcls *current)
{
    LOCK_SCOPE(own_lane(current));
    AclSet *set = current->set;
    return set ? acl_set_ref(set) : NULL;
}

AclVerdict current_acls_judge(CurrentAcls *current, const Caller *caller, ResourceType type, Str name)
{
    LOCK_SCOPE(own_lane(current));
    const AclSet *set = current->set;
    return set ? acl_set_judge(set, caller, type, name) : (AclVerdict){.has_acls = true};
}
