#include "replica/isr_sender.h"

#include "base/logging.h"
#include "base/thread.h"
#include "replica/isr_transport.h"
#include "replica/partition_private.h"

enum {
    MAX_BATCH = 1000, /* a notice that names them all must fit a znode */
    RETRY_MS = 50,
};

struct IsrSender {
    const ReplicasOptions *options;
    ControllerLink *link;
    pthread_t thread;

    Mutex lock;
    Condition changed;
    GArray *queue; /* of IsrProposal, each with a reference to its partition */
    bool stopping;
    IsrCounts counts;
};

/* Empty when the sender is stopping. */
static IsrProposals take_batch(IsrSender *sender, Arena *arena)
{
    LOCK_SCOPE(&sender->lock);
    while (!sender->stopping && sender->queue->len == 0)
        condition_wait(&sender->changed, &sender->lock, NO_DEADLINE);
    size_t count = sender->stopping ? 0 : MIN(sender->queue->len, MAX_BATCH);
    IsrProposals batch = {arena_copy(arena, sender->queue->data, count * sizeof(IsrProposal)), count};
    g_array_remove_range(sender->queue, 0, count);
    return batch;
}

static bool is_in_flight(const IsrProposal *proposal)
{
    Partition *partition = proposal->partition;
    LOCK_SCOPE(&partition->lock);
    return partition->role == ROLE_LEADER && partition->leader_epoch == proposal->state.leader_epoch;
}

static void add_one(IsrSender *sender, int64_t *kind)
{
    LOCK_SCOPE(&sender->lock);
    ++*kind;
}

static void report(IsrSender *sender, const IsrProposal *proposal)
{
    const char *label = proposal->partition->label;
    ReplicaListText from = replica_list_format(&proposal->previous);
    ReplicaListText to = replica_list_format(&proposal->state.isr);
    if (proposal->answer != KAFKA_NONE) {
        add_one(sender, &sender->counts.failures);
        LOG_LIMITED(LEVEL_INFO, "The ISR of %s was not changed from %s to %s: %s", label, from.text, to.text,
                    kafka_error_name(proposal->answer));
    } else {
        bool has_grown = proposal->state.isr.count > proposal->previous.count;
        add_one(sender, has_grown ? &sender->counts.expansions : &sender->counts.shrinks);
        LOG_INFO("%s the ISR of %s from %s to %s", has_grown ? "Expanded" : "Shrank", label, from.text, to.text);
        logging_write_state_change("[Broker id=%d] Has changed the ISR of %s from [%s] to [%s], as leader in epoch %d",
                                   sender->options->broker_id, label, from.text, to.text, proposal->state.leader_epoch);
    }
    partition_tell_isr(proposal->partition, (IsrEvent){ISR_ANSWERED, .answered = {&proposal->state, proposal->answer,
                                                                                  proposal->new_partition_epoch}});
}

/* Drops the proposals of leaderships that have ended. What is left has one for each partition at most. */
static void prepare(IsrProposals *batch)
{
    size_t kept = 0;
    FOR_EACH (proposal, *batch) {
        proposal->answer = KAFKA_REQUEST_TIMED_OUT;
        if (is_in_flight(proposal))
            batch->items[kept++] = *proposal;
        else
            partition_unref(proposal->partition);
    }
    batch->count = kept;
}

/* False if anything was not accepted, and asking again at once would only get the same answer. */
static bool send_batch(IsrSender *sender, IsrProposals batch)
{
    prepare(&batch);
    if (batch.count == 0)
        return true;
    if (sender->options->config->ibp->alter_partition == IBP_NEVER)
        isr_propose_by_znode(sender->options, batch);
    else
        isr_propose_by_request(sender->options, sender->link, batch);

    bool all_accepted = true;
    FOR_EACH (proposal, batch) {
        all_accepted &= proposal->answer == KAFKA_NONE;
        if (isr_answer_is_final(proposal->answer))
            report(sender, proposal);
        else
            isr_sender_submit(sender, proposal);
        partition_unref(proposal->partition);
    }
    return all_accepted;
}

static void *run_sender(void *argument)
{
    IsrSender *sender = argument;
    for (;;) {
        g_auto(Arena) arena = {0};
        IsrProposals batch = take_batch(sender, &arena);
        if (batch.count == 0)
            return NULL;
        if (!send_batch(sender, batch))
            controller_link_pause(sender->link, deadline_after(RETRY_MS));
    }
}

IsrSender *isr_sender_new(const ReplicasOptions *options, GError **error)
{
    g_autofree char *client_id = g_strdup_printf("broker-%d-alter-partition", options->broker_id);
    ControllerLink *link = controller_link_new(options->metadata, options->config->inter_broker_listener_name,
                                               options->peer_security, client_id, error);
    if (!link)
        return NULL;
    IsrSender *sender = g_new(IsrSender, 1);
    *sender = (IsrSender){.options = options,
                          .link = link,
                          .lock = MUTEX_INIT(LOCK_LEAF),
                          .changed = CONDITION_INIT,
                          .queue = g_array_new(false, false, sizeof(IsrProposal))};
    sender->thread = thread_start("isr-sender", run_sender, sender);
    return sender;
}

void isr_sender_submit(IsrSender *sender, const IsrProposal *proposal)
{
    LOCK_SCOPE(&sender->lock);
    partition_ref(proposal->partition);
    g_array_append_vals(sender->queue, proposal, 1);
    condition_signal(&sender->changed);
}

IsrCounts isr_sender_counts(IsrSender *sender)
{
    LOCK_SCOPE(&sender->lock);
    return sender->counts;
}

void isr_sender_stop(IsrSender *sender)
{
    mutex_lock(&sender->lock);
    sender->stopping = true;
    condition_signal(&sender->changed);
    mutex_unlock(&sender->lock);
    controller_link_shut_down(sender->link);
    pthread_join(sender->thread, NULL);
}

void isr_sender_free(IsrSender *sender)
{
    for (guint i = 0; i < sender->queue->len; i++)
        partition_unref(g_array_index(sender->queue, IsrProposal, i).partition);
    g_array_unref(sender->queue);
    controller_link_free(sender->link);
    g_free(sender);
}
