#include "controller/term.h"

#include "cluster/metadata.h"
#include "controller/operations.h"
#include "zk/cluster.h"

enum { FIRST_BALANCE_MS = 5000, RETRY_MS = 1000 };

struct Term {
    const ControllerOptions *options;
    Zk watching, fenced;
    ControllerMachine *machine;
    Channels *channels;
    GHashTable *watched_topics;
    _Atomic int64_t *unclean_elections;
    int64_t balance_deadline_ms, retry_deadline_ms;
};

Term *term_new(const ControllerOptions *options, Zk watching, const ZkElection *election,
               const ChannelSettings *channel_settings, _Atomic int64_t *unclean_elections)
{
    MachineSettings settings = {
        .broker_id = options->broker_id,
        .epoch = election->epoch,
        .ibp = options->ibp,
        .inter_broker_listener = options->inter_broker_listener,
        .allows_topic_deletion = options->allows_topic_deletion,
        .imbalance_per_broker_percentage = options->imbalance_per_broker_percentage,
    };
    Term *term = g_new(Term, 1);
    *term = (Term){
        .options = options,
        .watching = watching,
        .fenced = zk_fenced(zk_watching(watching, NULL), election->epoch_version),
        .machine = controller_machine_new(&settings),
        .channels = channels_new(channel_settings),
        .watched_topics = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL),
        .unclean_elections = unclean_elections,
        .balance_deadline_ms = options->balances_leaders ? deadline_after(FIRST_BALANCE_MS) : NO_DEADLINE,
        .retry_deadline_ms = NO_DEADLINE,
    };
    return term;
}

void term_free(Term *term)
{
    channels_free(term->channels);
    controller_machine_free(term->machine);
    g_hash_table_unref(term->watched_topics);
    g_free(term);
}

static ControllerActions step(Term *term, const ControllerEvent *event)
{
    ControllerActions actions = {0};
    controller_machine_step(term->machine, event, &actions);
    *term->unclean_elections += actions.unclean_elections;
    for (const GSList *link = actions.notes; link; link = link->next) {
        const ControllerNote *note = link->data;
        LOG_AT(note->level, "%s", note->text);
    }
    return actions;
}

static void log_state_changes(const Term *term, OperationArray operations)
{
    FOR_EACH (operation, operations) {
        const PartitionState *state = &operation->state;
        bool writes_state = operation->kind == OPERATION_CREATE_STATE || operation->kind == OPERATION_SET_STATE;
        if (writes_state && operation->outcome == OUTCOME_DONE)
            logging_write_state_change("[Controller id=%d epoch=%d] Gave %.*s-%d leader %d in epoch %d and ISR [%s]",
                                       term->options->broker_id, state->controller_epoch,
                                       TOPIC_PARTITION_ARGS(operation->name), state->leader, state->leader_epoch,
                                       replica_list_format(&state->isr).text);
    }
}

static ZkStatus perform(Term *term, ControllerActions *actions)
{
    /* The name may be taken again before the watch reports that it was freed. */
    FOR_EACH (operation, actions->operations)
        if (operation->kind == OPERATION_DELETE_TOPIC)
            g_hash_table_remove(term->watched_topics, operation->name.topic.data);
    return operations_perform(term->fenced, &actions->arena, term->options, actions->operations);
}

static ZkStatus settle(Term *term, ControllerEvent event, Delivery **delivery)
{
    ControllerActions actions = step(term, &event);
    while (actions.operations.count > 0) {
        ZkStatus status = perform(term, &actions);
        g_auto(Arena) performed = actions.arena;
        if (status != ZK_OK)
            return status;
        log_state_changes(term, actions.operations);
        actions = step(term, &(ControllerEvent){CONTROLLER_OPERATIONS_DONE, .operations = actions.operations});
    }
    if (actions.wants_retry)
        term->retry_deadline_ms = MIN(term->retry_deadline_ms, deadline_after(RETRY_MS));
    g_autoptr(Delivery) queued = channels_deliver(term->channels, &actions);
    if (delivery)
        *delivery = g_steal_pointer(&queued);
    return ZK_OK;
}

static void recall_erased_ids(const Term *term, Observation *seen)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(term->options->metadata);
    FOR_EACH (fact, seen->topics) {
        const TopicMetadata *announced = metadata_topic(metadata, fact->name);
        if (announced && fact->was_served && term->options->ibp->topic_ids != TOPIC_IDS_NONE)
            fact->erased_id = announced->id;
    }
}

ZkStatus term_observe(Term *term, const Changes *changes)
{
    g_auto(Arena) arena = {0};
    Reading reading;
    ZkStatus status = observer_read(term->watching, &arena, term->watched_topics, changes, &reading);
    if (status != ZK_OK)
        return status;
    recall_erased_ids(term, &reading.seen);
    status = settle(term, (ControllerEvent){CONTROLLER_OBSERVED, .observation = &reading.seen}, NULL);
    if (status == ZK_OK && reading.receipts.count > 0)
        status = zk_write_many(term->fenced, reading.receipts);
    return status;
}

ZkStatus term_take_answer(Term *term, const Answer *answer)
{
    return settle(
        term, (ControllerEvent){CONTROLLER_ORDER_ANSWERED, .order = answer->order, .response = answer->response}, NULL);
}

static ZkStatus allocate_producer_ids(Term *term, const AllocateProducerIdsRequest *request,
                                      AllocateProducerIdsResponse *response)
{
    if (response->error_code != KAFKA_NONE)
        return ZK_OK;
    ProducerIdBlock block;
    ZkStatus status = zk_take_producer_id_block(zk_watching(term->watching, NULL), request->broker_id, &block);
    if (status == ZK_OK)
        *response = (AllocateProducerIdsResponse){.producer_id_start = block.first, .producer_id_len = block.count};
    else
        response->error_code = KAFKA_UNKNOWN_SERVER_ERROR;
    return zk_is_interruption(status) ? status : ZK_OK;
}

ZkStatus term_serve(Term *term, const ControllerCall *call, Delivery **delivery)
{
    ZkStatus status = settle(term, (ControllerEvent){CONTROLLER_CALLED, .call = call}, delivery);
    if (status == ZK_OK && call->api == API_ALLOCATE_PRODUCER_IDS)
        return allocate_producer_ids(term, call->request, call->response);
    return status;
}

int64_t term_deadline(const Term *term)
{
    return MIN(term->balance_deadline_ms, term->retry_deadline_ms);
}

ZkStatus term_run_timers(Term *term)
{
    int64_t now_ms = monotonic_ms();
    if (now_ms >= term->retry_deadline_ms) {
        term->retry_deadline_ms = NO_DEADLINE;
        return settle(term, (ControllerEvent){CONTROLLER_RETRY_DUE}, NULL);
    }
    if (now_ms >= term->balance_deadline_ms) {
        term->balance_deadline_ms = deadline_after(term->options->imbalance_check_interval_ms);
        return settle(term, (ControllerEvent){CONTROLLER_BALANCE_DUE}, NULL);
    }
    return ZK_OK;
}
