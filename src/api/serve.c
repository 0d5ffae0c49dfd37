/* serve.c - requests are applied, and answered, in the order they arrive.
 *
 * Produce is pipelined: while earlier appends wait for replication, later ones are read and appended, so they share a
 * round of it. Any other request first waits until everything before it has been answered. Answers collect in the
 * connection's output and leave together, before anything that may block. */
#include "api/serve.h"

#include "api/api_table.h"
#include "api/request_counts.h"
#include "api/request_log.h"
#include "api/session.h"
#include "api/throttling.h"
#include "base/clock.h"
#include "base/crash.h"

enum { MAX_UNANSWERED_REQUESTS = 64 };
#define MAX_UNSENT_BYTES (64 * KIB)
/* Reserved for a listing until its size is known. */
#define GUESSED_LISTING_BYTES (256 * KIB)
/* Of a request's arena, which holds no records: it takes thousands of partitions to get here. */
#define MAX_PIPELINED_BYTES (1 * MIB)

/* A request that has been handled but not answered. It lives in its own arena. */
typedef struct {
    ListLink link;
    Arena arena;
    Request request; /* without a deferral, it waits only for its turn */
    const void *response;
} Unanswered;

typedef struct {
    const Services *services;
    Connection *connection;
    Arena arena; /* of the request being handled */
    Wakeup *wakeup;
    ListLink unanswered;
    int unanswered_count;
    Setbacks setbacks;
    int64_t charged_cpu_ns, paused_until_ms; /* for quotas */
} Pipeline;

static Unanswered *oldest_unanswered(const Pipeline *pipeline)
{
    return pipeline->unanswered_count ? CONTAINER_OF(pipeline->unanswered.next, Unanswered, link) : NULL;
}

static bool is_due(const Pipeline *pipeline, const Deferral *deferral)
{
    return !deferral || *deferral->outstanding == 0 || !connection_is_open(pipeline->connection) ||
           monotonic_ms() >= deferral->deadline_ms;
}

static void put_answer(Pipeline *pipeline, const Request *req, const void *response)
{
    request_count(req);
    if (!encode_response(connection_output(pipeline->connection), &req->header, response))
        connection_refuse(pipeline->connection, "the answer to its %s would pass 2 GiB",
                          api_schema(req->header.api_key)->name);
}

static void answer_what_is_due(Pipeline *pipeline)
{
    for (Unanswered *oldest; (oldest = oldest_unanswered(pipeline)) && is_due(pipeline, oldest->request.deferral);) {
        if (oldest->request.deferral)
            oldest->request.deferral->finish(oldest->request.deferral, &oldest->request);
        put_answer(pipeline, &oldest->request, oldest->response);
        list_unlink(&oldest->link);
        pipeline->unanswered_count--;
        Arena arena = oldest->arena;
        arena_release(&arena);
    }
}

/* Sends what is due, and waits until at most `allowed` requests are unanswered. */
static void drain(Pipeline *pipeline, int allowed)
{
    for (;;) {
        answer_what_is_due(pipeline);
        connection_flush(pipeline->connection);
        if (pipeline->unanswered_count <= allowed)
            return;
        if (!connection_sleep(pipeline->connection, pipeline->wakeup,
                              oldest_unanswered(pipeline)->request.deferral->deadline_ms))
            connection_close(pipeline->connection);
    }
}

static void answer(Pipeline *pipeline, const Request *req, const void *response)
{
    if (req->deferral || pipeline->unanswered_count > 0) {
        Unanswered *unanswered = ARENA_NEW(&pipeline->arena, Unanswered);
        *unanswered = (Unanswered){{0}, pipeline->arena, *req, response};
        unanswered->request.arena = &unanswered->arena;
        pipeline->arena = (Arena){0};
        list_append(&pipeline->unanswered, &unanswered->link);
        pipeline->unanswered_count++;
        return;
    }
    put_answer(pipeline, req, response);
    const Frames *output = connection_output(pipeline->connection);
    /* Slices live in the arena, which is about to be reset. Without any, it need not wait for a slow reader. */
    if (output->splices.size > 0) {
        connection_flush(pipeline->connection);
    } else if (output->bytes.size > MAX_UNSENT_BYTES) {
        arena_reset(&pipeline->arena);
        connection_flush(pipeline->connection);
    }
}

/* Whether a few bytes can ask for megabytes. */
static bool is_listing(int16_t key)
{
    switch (key) {
    case API_METADATA:
    case API_OFFSET_FETCH:
    case API_LIST_GROUPS:
    case API_LIST_TRANSACTIONS:
    case API_DESCRIBE_ACLS:
    case API_DESCRIBE_CONFIGS:
    case API_DESCRIBE_GROUPS:
    case API_DESCRIBE_LOG_DIRS:
    case API_DESCRIBE_PRODUCERS:
    case API_DESCRIBE_TRANSACTIONS:
        return true;
    default:
        return false;
    }
}

/* Returns the response struct, or sets `closes_because`. */
static const void *decode_and_handle(Pipeline *pipeline, Request *req, MutableBytes frame)
{
    DecodeError error;
    if (!decode_request_header(&frame, &req->header, &error)) {
        req->closes_because = arena_printf(req->arena, "a request is malformed: %s %s", error.field, error.cause).data;
        return NULL;
    }
    int16_t key = req->header.api_key;
    if (key != API_PRODUCE)
        drain(pipeline, 0);

    Handler *handle = api_handler(key);
    if (!handle) {
        req->closes_because = arena_printf(req->arena, "requests with key %d are not served", key).data;
        return NULL;
    }
    const ApiSchema *api = api_schema(key);
    crash_note_activity(api->name);
    request_log(req, frame.size);
    if (req->header.version < 0 || req->header.version > api->last_version) {
        if (key == API_API_VERSIONS)
            return handle(req, NULL);
        req->closes_because = arena_printf(req->arena, "%s is served at versions 0 to %d, not %d", api->name,
                                           api->last_version, req->header.version)
                                  .data;
        return NULL;
    }
    if (is_listing(key) && !connection_reserve_answer(pipeline->connection, GUESSED_LISTING_BYTES, false)) {
        req->has_no_answer = true;
        return NULL;
    }
    const void *in = decode_request(&req->header, frame, req->arena, &error);
    if (!in) {
        req->closes_because = arena_printf(req->arena, "a request (%s v%d) is malformed: %s %s", api->name,
                                           req->header.version, error.field, error.cause)
                                  .data;
        return NULL;
    }
    void *out = handle(req, in);
    throttle_request(req, in, frame.size, out, &pipeline->charged_cpu_ns);
    pipeline->paused_until_ms = req->paused_until_ms;
    return out;
}

static void serve_frame(Pipeline *pipeline, MutableBytes frame)
{
    Request req = {
        .arena = &pipeline->arena,
        .services = pipeline->services,
        .connection = pipeline->connection,
        .listener = connection_listener_name(pipeline->connection),
        .caller = connection_caller(pipeline->connection),
        .setbacks = &pipeline->setbacks,
        .began_us = monotonic_us(),
        .wakeup = &pipeline->wakeup,
    };
    const void *response = decode_and_handle(pipeline, &req, frame);
    if (req.closes_because) {
        drain(pipeline, 0);
        connection_refuse(pipeline->connection, "%s", req.closes_because);
    } else if (req.has_no_answer) {
        request_count(&req);
    } else {
        answer(pipeline, &req, response);
    }
    /* The answer goes first, so that the client does not wait for the tidying up. */
    if (req.header.api_key != API_PRODUCE)
        connection_flush(pipeline->connection);
    arena_reset(&pipeline->arena);
    crash_note_activity(NULL);
}

/* A hang-up ends the pause but not the connection, since the client may have left writes that need no answer. */
static void pause_reading(Pipeline *pipeline)
{
    drain(pipeline, 0);
    pipeline->wakeup = pipeline->wakeup ?: wakeup_new_for_client();
    while (monotonic_ms() < pipeline->paused_until_ms &&
           connection_sleep(pipeline->connection, pipeline->wakeup, pipeline->paused_until_ms))
        continue;
    pipeline->paused_until_ms = 0;
}

static void wait_for_work(Pipeline *pipeline)
{
    const Unanswered *oldest = oldest_unanswered(pipeline);
    if (oldest) {
        connection_receive_or_wake(pipeline->connection, pipeline->wakeup, oldest->request.deferral->deadline_ms);
        return;
    }
    g_clear_pointer(&pipeline->wakeup, wakeup_unref);
    connection_receive(pipeline->connection);
}

/* How many requests may be left unanswered before the next one is taken up. */
static int allowed_backlog(const Pipeline *pipeline)
{
    const Unanswered *newest = CONTAINER_OF(pipeline->unanswered.previous, Unanswered, link);
    bool is_large = pipeline->unanswered_count > 0 && arena_size(&newest->arena) > MAX_PIPELINED_BYTES;
    return is_large ? 0 : MAX_UNANSWERED_REQUESTS - 1;
}

void serve_connection(void *services, Connection *connection)
{
    Pipeline pipeline = {.services = services, .connection = connection};
    list_init(&pipeline.unanswered);
    Session session = session_open(services, connection);

    while (connection_is_open(connection)) {
        MutableBytes frame;
        while (connection_peek_frame(connection, &frame)) {
            if (!session_admits(&session, frame)) {
                drain(&pipeline, 0);
                session_renew(&session);
                continue;
            }
            serve_frame(&pipeline, frame);
            connection_finish_frame(connection);
            if (pipeline.paused_until_ms)
                pause_reading(&pipeline);
            int allowed = allowed_backlog(&pipeline);
            if (pipeline.unanswered_count > allowed)
                drain(&pipeline, allowed);
        }
        drain(&pipeline, MAX_UNANSWERED_REQUESTS);
        wait_for_work(&pipeline);
    }
    drain(&pipeline, 0);
    g_clear_pointer(&pipeline.wakeup, wakeup_unref);
    setbacks_clear(&pipeline.setbacks);
    arena_release(&pipeline.arena);
    session_release(&session);
}
