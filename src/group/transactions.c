#include "group/transactions.h"

void transacting_groups_add(ListLink *groups, Group *group)
{
    if (!list_is_linked(&group->in_transacting) && offsets_has_transaction(&group->offsets))
        list_append(groups, &group->in_transacting);
}

void transacting_groups_end(ListLink *groups, int64_t producer_id, bool commits)
{
    LIST_FOR_EACH (Group, group, groups, in_transacting) {
        offsets_end_transaction(&group->offsets, producer_id, commits);
        if (!offsets_has_transaction(&group->offsets))
            list_unlink(&group->in_transacting);
    }
}
