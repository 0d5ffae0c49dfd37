#include "replica/doubt.h"

static bool may_lead(const Doubt *doubt, const DoubtOrder *order)
{
    if (doubt->is_excused || order->is_chosen || order->replicas->count == 1)
        return true;
    /* Any other controller can only take a refusal for a failed disk. That is kept for a loss that is certain, and for
     * topics that would rather wait. */
    return !order->hears_testimony &&
           (!standing_shows_loss(doubt->standing) || order->allows_unclean_election || order->state->is_recovering);
}

DoubtReply doubt_take_order(Doubt *doubt, const DoubtOrder *order)
{
    const PartitionState *state = order->state;
    bool is_named = state->leader == order->broker_id;
    doubt->is_heard = order->hears_testimony;
    doubt->is_excused |= !replica_list_contains(&state->isr, order->broker_id);
    if (is_named && may_lead(doubt, order))
        doubt->standing = STANDING_INTACT;

    bool is_doubtful = doubt->standing != STANDING_INTACT && !doubt->is_excused;
    return (DoubtReply){.refuses = is_named && is_doubtful,
                        .testifies = order->hears_testimony && (is_doubtful || state->leader == NO_LEADER)};
}

/* An excused replica keeps its standing until a leader has answered it, because that leader may yet refuse. */
void doubt_note_fetch(Doubt *doubt, int64_t end_offset, int64_t leaders_high_watermark)
{
    if (doubt->is_excused || (!doubt->is_heard && end_offset >= leaders_high_watermark))
        doubt->standing = STANDING_INTACT;
}
