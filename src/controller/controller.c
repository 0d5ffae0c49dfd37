/* controller.c - the controller's thread, its inbox, and elections. Other threads only post to the inbox. */
#include "controller/controller.h"

#include "base/list.h"
#include "base/lock.h"
#include "base/thread.h"
#include "controller/term.h"
#include "zk/cluster.h"

enum {
    /* While ZooKeeper is away, callers that gave up must not pile up. */
    MAX_CALL_WAIT_MS = 30000,
    /* A caller is answered once brokers have acted, unless one of them is slow. */
    MAX_DELIVERY_WAIT_MS = 1000,
    PAUSE_AFTER_FAILURE_MS = 1000,
};

/* Lives on the caller's stack. */
typedef struct {
    ListLink link; /* linked until the controller's thread takes it */
    ControllerCall call;
    Condition finished;
    bool is_finished;
    KafkaError error;
    Delivery *delivery;
} PendingCall;

struct Controller {
    Arena arena; /* of the options' strings */
    ControllerOptions options;
    ZkSession *session;
    ZkWatcher *watcher; /* NULL unless the thread runs */
    pthread_t thread;
    atomic_bool is_active;
    _Atomic int64_t unclean_elections;

    /* The thread's own. */
    Term *term; /* NULL unless this broker is the controller */
    ZkElection election;
    int64_t election_deadline_ms;

    Mutex mutex; /* guards the inbox, which is the rest */
    Condition has_mail;
    Changes changes;
    GQueue answers;
    ListLink calls;
    bool has_session_expired;
    bool is_stopping;
};

/* What the thread takes from the inbox in one go. */
typedef struct {
    Changes changes;
    PendingCall *call;
    bool has_session_expired;
} Mail;

static void post_zookeeper_event(void *context, ZkEventKind kind, const char *path)
{
    Controller *controller = context;
    LOCK_SCOPE(&controller->mutex);
    if (kind == ZK_EVENT_EXPIRED) {
        controller->is_active = false;
        controller->has_session_expired = true;
    } else if (kind == ZK_EVENT_RENEWED) {
        controller->changes.znodes |= CHANGED_CONTROLLER;
    } else {
        changes_add(&controller->changes, path);
    }
    condition_signal(&controller->has_mail);
}

static void post_answer(void *context, Answer *answer)
{
    Controller *controller = context;
    LOCK_SCOPE(&controller->mutex);
    g_queue_push_tail(&controller->answers, answer);
    condition_signal(&controller->has_mail);
}

static Answer *take_answer(Controller *controller)
{
    LOCK_SCOPE(&controller->mutex);
    return g_queue_pop_head(&controller->answers);
}

static bool has_mail(const Controller *controller)
{
    return controller->changes.znodes || controller->changes.topics || controller->answers.length > 0 ||
           !list_is_empty(&controller->calls) || controller->has_session_expired || controller->is_stopping;
}

/* False when it is time to stop. */
static bool await_mail(Controller *controller, Mail *mail)
{
    int64_t deadline_ms = controller->term ? term_deadline(controller->term) : controller->election_deadline_ms;
    LOCK_SCOPE(&controller->mutex);
    while (!has_mail(controller) && condition_wait(&controller->has_mail, &controller->mutex, deadline_ms))
        continue;
    if (controller->is_stopping)
        return false;
    *mail = (Mail){controller->changes, .has_session_expired = controller->has_session_expired};
    controller->changes = (Changes){0};
    controller->has_session_expired = false;
    if (!list_is_empty(&controller->calls)) {
        mail->call = CONTAINER_OF(controller->calls.next, PendingCall, link);
        list_unlink(&mail->call->link);
    }
    return true;
}

static void finish_call(Controller *controller, PendingCall *pending, KafkaError error)
{
    mutex_assert_held(&controller->mutex);
    list_unlink(&pending->link);
    pending->error = error;
    pending->is_finished = true;
    condition_signal(&pending->finished);
}

static void resign(Controller *controller, const char *reason)
{
    if (!controller->term)
        return;
    mutex_lock(&controller->mutex);
    controller->is_active = false;
    LIST_FOR_EACH (PendingCall, pending, &controller->calls, link)
        finish_call(controller, pending, KAFKA_NOT_CONTROLLER);
    mutex_unlock(&controller->mutex);

    g_clear_pointer(&controller->term, term_free);
    for (Answer *answer; (answer = take_answer(controller));)
        answer_free(answer);
    LOG_INFO("Broker %d is no longer the controller: %s", controller->options.broker_id, reason);
}

static Zk watching(const Controller *controller)
{
    return zk_watching(zk_of(controller->session), controller->watcher);
}

static ZkStatus take_office(Controller *controller)
{
    const ControllerOptions *options = &controller->options;
    ChannelSettings channel_settings = {
        .controller_id = options->broker_id,
        .listener = options->control_plane_listener ?: options->inter_broker_listener,
        .security = options->security,
        .timeout_ms = options->socket_timeout_ms,
        .take_answer = post_answer,
        .context = controller,
    };
    controller->term = term_new(options, watching(controller), &controller->election, &channel_settings,
                                &controller->unclean_elections);
    controller->is_active = true;
    LOG_INFO("Broker %d is the controller, in epoch %d", options->broker_id, controller->election.epoch);

    ZkStatus status = zk_align_feature(zk_of(controller->session), options->ibp);
    if (zk_is_interruption(status))
        return status;
    if (status != ZK_OK)
        LOG_ERROR("Cannot bring /feature in line with inter.broker.protocol.version: %s", zk_status_text(status));
    return term_observe(controller->term, &(Changes){CHANGED_EVERYTHING});
}

static ZkStatus follow_elections(Controller *controller, const Mail *mail)
{
    bool has_changed = mail->changes.znodes & CHANGED_CONTROLLER;
    if (mail->has_session_expired)
        resign(controller, "its ZooKeeper session has expired");
    if (controller->term && has_changed) {
        int32_t controller_id;
        bool is_ours;
        ZkStatus status = zk_read_controller(watching(controller), &controller_id, &is_ours);
        if (status != ZK_OK || is_ours)
            return status;
        resign(controller, "/controller was deleted or taken over");
    }
    if (has_changed && controller->election_deadline_ms == NO_DEADLINE)
        controller->election_deadline_ms = 0;
    if (controller->term || monotonic_ms() < controller->election_deadline_ms)
        return ZK_OK;

    controller->election_deadline_ms = NO_DEADLINE;
    ZkStatus status = zk_elect(watching(controller), controller->options.broker_id, &controller->election);
    return status == ZK_OK && controller->election.has_won ? take_office(controller) : status;
}

/* News comes before the call, which is then judged by what is true now. */
static ZkStatus govern(Controller *controller, const Mail *mail)
{
    Term *term = controller->term;
    ZkStatus status = ZK_OK;
    if (mail->changes.znodes & ~CHANGED_CONTROLLER || mail->changes.topics)
        status = term_observe(term, &mail->changes);
    for (Answer *answer; status == ZK_OK && (answer = take_answer(controller)); answer_free(answer))
        status = term_take_answer(term, answer);
    if (status == ZK_OK)
        status = term_run_timers(term);
    if (status == ZK_OK && mail->call)
        status = term_serve(term, &mail->call->call, &mail->call->delivery);
    return status;
}

static void recover(Controller *controller, ZkStatus status)
{
    bool held_office = controller->term != NULL;
    resign(controller, status == ZK_CANCELLED ? "it is stopping" : zk_status_text(status));
    if (zk_is_interruption(status)) {
        controller->election_deadline_ms = status == ZK_CANCELLED ? NO_DEADLINE : 0;
        return;
    }
    LOG_LIMITED(LEVEL_ERROR, "Broker %d cannot be the controller: %s. Check /controller_epoch and /brokers/ids",
                controller->options.broker_id, zk_status_text(status));
    if (held_office)
        zk_abdicate(zk_of(controller->session), controller->election.epoch_version);
    controller->election_deadline_ms = deadline_after(PAUSE_AFTER_FAILURE_MS);
}

static void *run_controller(void *argument)
{
    Controller *controller = argument;
    for (Mail mail; await_mail(controller, &mail); changes_clear(&mail.changes)) {
        ZkStatus status = follow_elections(controller, &mail);
        if (status == ZK_OK && controller->term)
            status = govern(controller, &mail);
        if (mail.call) {
            LOCK_SCOPE(&controller->mutex);
            finish_call(controller, mail.call, status == ZK_OK && controller->term ? KAFKA_NONE : KAFKA_NOT_CONTROLLER);
        }
        if (status != ZK_OK)
            recover(controller, status);
    }
    resign(controller, "it is stopping");
    return NULL;
}

Controller *controller_new(const ControllerOptions *options, ZkSession *session)
{
    Controller *controller = g_new(Controller, 1);
    *controller = (Controller){
        .options = *options,
        .session = session,
        .mutex = MUTEX_INIT(LOCK_LEAF),
        .has_mail = CONDITION_INIT,
    };
    Arena *arena = &controller->arena;
    controller->options.inter_broker_listener = arena_cstr(arena, str_of(options->inter_broker_listener));
    controller->options.control_plane_listener = arena_cstr(arena, str_of(options->control_plane_listener));
    list_init(&controller->calls);
    return controller;
}

void controller_start(Controller *controller)
{
    if (controller->options.abstains)
        return;
    controller->watcher = zk_watcher_new(controller->session, post_zookeeper_event, controller);
    controller->thread = thread_start("controller", run_controller, controller);
}

void controller_stop(Controller *controller)
{
    if (!controller->watcher)
        return;
    mutex_lock(&controller->mutex);
    controller->is_stopping = true;
    condition_signal(&controller->has_mail);
    mutex_unlock(&controller->mutex);
    pthread_join(controller->thread, NULL);
    zk_watcher_stop(g_steal_pointer(&controller->watcher));
}

void controller_free(Controller *controller)
{
    changes_clear(&controller->changes);
    arena_release(&controller->arena);
    g_free(controller);
}

bool controller_is_active(Controller *controller)
{
    return controller->is_active;
}

int64_t controller_unclean_elections(Controller *controller)
{
    return controller->unclean_elections;
}

static KafkaError await_call(Controller *controller, PendingCall *pending)
{
    int64_t deadline_ms = deadline_after(MAX_CALL_WAIT_MS);
    LOCK_SCOPE(&controller->mutex);
    if (!controller->is_active)
        return KAFKA_NOT_CONTROLLER;
    list_append(&controller->calls, &pending->link);
    condition_signal(&controller->has_mail);
    /* Once the controller's thread has taken the call, it is using the caller's memory. */
    while (!pending->is_finished) {
        bool is_queued = list_is_linked(&pending->link);
        if (is_queued && monotonic_ms() >= deadline_ms)
            finish_call(controller, pending, KAFKA_REQUEST_TIMED_OUT);
        else
            condition_wait(&pending->finished, &controller->mutex, is_queued ? deadline_ms : NO_DEADLINE);
    }
    return pending->error;
}

KafkaError controller_call(Controller *controller, ApiKey api, int16_t version, const void *request, void *response,
                           Arena *arena)
{
    PendingCall pending = {.call = {api, version, request, response, arena}, .finished = CONDITION_INIT};
    KafkaError error = await_call(controller, &pending);
    g_autoptr(Delivery) delivery = pending.delivery;
    if (delivery && (api == API_CONTROLLED_SHUTDOWN || api == API_ELECT_LEADERS))
        delivery_await(delivery, deadline_after(MAX_DELIVERY_WAIT_MS));
    return error;
}
