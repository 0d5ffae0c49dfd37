/* step.h - what the files of the group machine share. */
#pragma once

#include "base/clock.h"
#include "group/group.h"

typedef struct {
    Group *group;
    const GroupEvent *event;
    GroupActions actions;
} Step;

/* group.c */
void step_move(Step *step, GroupState state);
/* Returns the moment `delay_ms` from now, and sees to it that a tick comes then. */
int64_t step_deadline(Step *step, int64_t delay_ms);

/* membership.c */
KafkaError step_identify(Step *step, Str member_id, Str instance_id, Member **member);
/* The same, and the generation must be the current one. */
KafkaError step_check_claim(Step *step, MemberClaim claim, Member **member);
void step_renew_session(Step *step, Member *member);
void step_remove_member(Step *step, Member *member);
/* The same, and rebalances. */
void step_expel(Step *step, Member *member, const char *cause);
void on_heartbeat(Step *step);
void on_commit(Step *step);
void on_commit_in_transaction(Step *step);
void on_leave(Step *step);
void on_tick(Step *step);
void on_loaded(Step *step);
void on_unloaded(Step *step);

/* calls.c */
void step_answer(Step *step, GroupCall *call, KafkaError error);
/* Makes the event's call the one that the member waits with. */
void step_park(Step *step, Member *member, MemberWait awaits);
/* Ends the member's wait, and returns its call for answering: NULL if there is none. */
GroupCall *step_unpark(Step *step, Member *member);
/* Ends the member's wait, if any, with an error. */
void step_turn_away(Step *step, Member *member, KafkaError error);
/* These two do nothing with a NULL call. */
void step_answer_join(Step *step, GroupCall *call, const Member *member, bool lists_members);
void step_answer_sync(Step *step, GroupCall *call, const Member *member);

/* rebalance.c */
/* Unless one is being prepared already. The cause completes "member <id> ...". */
void step_rebalance(Step *step, Str member_id, const char *cause);
/* Does what has become due: the next generation, or the end of the members that did not sync. */
void step_advance(Step *step);
void on_sync(Step *step);
void on_assignment_stored(Step *step);

/* joining.c */
void on_join(Step *step);
void on_replacement_stored(Step *step);

/* removal.c */
void on_delete(Step *step);
void on_delete_offsets(Step *step);
void on_forget_topics(Step *step);
void on_expire_offsets(Step *step);
