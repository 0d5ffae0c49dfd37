#include "zk/exchange.h"

#include <stdlib.h>

#include "base/sort.h"
#include "zk/paths.h"
#include "zk/session_private.h"

/* The library can report a lost request a moment before the lost connection. */
enum { RESEND_PAUSE_MS = 20 };

typedef struct Round Round;

typedef struct {
    Round *round;
    ZkRequest *request;
    ZkLink *link;
} Slot;

/* One attempt at the requests that are unanswered. A caller that is interrupted abandons it, and then the last reply
 * frees it without touching the caller's memory. The session's lock guards it. */
struct Round {
    ZkSession *session;
    Arena *arena;
    bool is_watching;
    bool is_abandoned;
    size_t awaited;
    size_t count;
    Slot slots[];
};

static void store_read(Arena *arena, ZkNode *node, const ZkReply *reply)
{
    *node = (ZkNode){node->path, reply->status, {arena_cstr(arena, reply->data), reply->data.size}, reply->stat};
    if (reply->children.count == 0)
        return;
    ARENA_ARRAY_RESERVE(arena, &node->children, reply->children.count);
    FOR_EACH (name, reply->children)
        ARRAY_PUSH(&node->children, arena_text(arena, *name));
    qsort(node->children.items, node->children.count, sizeof(Str), compare_strs);
}

static void store_multi(ZkWriteArray writes, const ZkReply *reply)
{
    for (size_t i = 0; i < writes.count; i++) {
        writes.items[i].status = i == reply->failed_write ? reply->status : ZK_OK;
        if (reply->status == ZK_OK)
            writes.items[i].new_version = reply->new_versions[i];
    }
}

static void store_reply(const Round *round, ZkRequest *request, const ZkReply *reply)
{
    if (reply->is_lost) {
        request->was_lost = true;
        return;
    }
    request->is_answered = true;
    request->status = reply->status;
    if (request->kind == ZK_REQUEST_MULTI)
        store_multi(request->writes, reply);
    else
        store_read(round->arena, request->node, reply);
    if (round->is_watching && request->kind == ZK_REQUEST_GET && reply->status == ZK_NO_NODE)
        zk_session_forget_watch(round->session, request->node->path);
}

static void on_reply(void *context, const ZkReply *reply)
{
    Slot *slot = context;
    Round *round = slot->round;
    LOCK_SCOPE(&round->session->lock);
    if (!round->is_abandoned)
        store_reply(round, slot->request, reply);
    if (--round->awaited > 0)
        return;
    if (round->is_abandoned)
        g_free(round);
    else
        condition_broadcast(&round->session->changed);
}

static void ignore_reply(void *context G_GNUC_UNUSED, const ZkReply *reply G_GNUC_UNUSED)
{
}

/* Runs with the lock released. */
static void send_round(Zk zk, const char *chroot, const ZkLink *first_link, Round *round)
{
    const ZkWrite fence = {ZK_CHECK, ZK_CONTROLLER_EPOCH, .version = zk.controller_epoch_version};
    g_autoptr(GPtrArray) synced = g_ptr_array_new();
    for (size_t i = 0; i < round->count; i++) {
        Slot *slot = &round->slots[i];
        ZkClient *client = slot->link->client;
        /* Another link may be served by a server that has yet to hear what the first link has told us. */
        if (slot->link != first_link && !g_ptr_array_find(synced, client, NULL)) {
            zk_client_send(client, &(ZkMessage){ZK_REQUEST_SYNC, "", "/"}, ignore_reply, NULL);
            g_ptr_array_add(synced, client);
        }
        ZkMessage message = {
            .kind = slot->request->kind,
            .chroot = chroot,
            .path = slot->request->node ? slot->request->node->path : "",
            .watch = zk.watcher ? &zk.watcher->target : NULL,
            .fence = zk.is_fenced ? &fence : NULL,
            .writes = slot->request->writes.items,
            .write_count = slot->request->writes.count,
        };
        zk_client_send(client, &message, on_reply, slot);
    }
}

/* What follows runs with the session's lock held. */

typedef struct {
    Zk zk;
    int64_t generation;
    Arena *arena;
    ARRAY_OF(ZkRequest) requests;
} Exchange;

static ZkStatus interruption(const Exchange *exchange)
{
    const ZkSession *session = exchange->zk.session;
    if (session->is_cancelled)
        return ZK_CANCELLED;
    if (session->generation != exchange->generation)
        return ZK_EXPIRED;
    return monotonic_ms() >= exchange->zk.deadline_ms ? ZK_TIMED_OUT : ZK_OK;
}

static ZkStatus await_change(const Exchange *exchange, int64_t until_ms)
{
    ZkSession *session = exchange->zk.session;
    if (interruption(exchange) == ZK_OK)
        condition_wait(&session->changed, &session->lock, MIN(until_ms, exchange->zk.deadline_ms));
    return interruption(exchange);
}

static size_t count_unanswered(const Exchange *exchange)
{
    size_t count = 0;
    FOR_EACH (request, exchange->requests)
        count += !request->is_answered;
    return count;
}

static Round *plan_round(const Exchange *exchange)
{
    ZkSession *session = exchange->zk.session;
    Round *round = g_malloc(sizeof(Round) + count_unanswered(exchange) * sizeof(Slot));
    *round = (Round){.session = session, .arena = exchange->arena, .is_watching = exchange->zk.watcher != NULL};
    FOR_EACH (request, exchange->requests) {
        if (request->is_answered)
            continue;
        bool watches_topic = round->is_watching && request->node && zk_path_below(request->node->path, ZK_TOPICS).data;
        ZkLink *link = watches_topic ? zk_session_place_watch(session, request->node->path) : session->links->pdata[0];
        round->slots[round->count++] = (Slot){round, request, link};
    }
    return round;
}

static bool links_are_ready(const Round *round)
{
    for (size_t i = 0; i < round->count; i++)
        if (!zk_link_is_ready(round->slots[i].link))
            return false;
    return true;
}

static ZkStatus run_round(const Exchange *exchange)
{
    ZkSession *session = exchange->zk.session;
    Round *round = plan_round(exchange);
    ZkStatus status = ZK_OK;
    while (status == ZK_OK && !links_are_ready(round))
        status = await_change(exchange, NO_DEADLINE);

    if (status == ZK_OK) {
        const char *chroot = session->chroot;
        const ZkLink *first_link = session->links->pdata[0];
        round->awaited = round->count;
        session->senders++;
        mutex_unlock(&session->lock);
        send_round(exchange->zk, chroot, first_link, round);
        mutex_lock(&session->lock);
        if (--session->senders == 0 && session->is_expired)
            condition_broadcast(&session->changed);
    }
    while (status == ZK_OK && round->awaited > 0)
        status = await_change(exchange, NO_DEADLINE);

    if (round->awaited > 0)
        round->is_abandoned = true;
    else
        g_free(round);
    return status;
}

static ZkStatus exchange_until_answered(Zk zk, Arena *arena, ZkRequest *requests, size_t count)
{
    LOCK_SCOPE(&zk.session->lock);
    Exchange exchange = {zk, zk.session->generation, arena, {requests, count}};
    ZkStatus status = interruption(&exchange);
    while (status == ZK_OK && zk.session->is_expired)
        status = await_change(&exchange, NO_DEADLINE);

    while (status == ZK_OK && count_unanswered(&exchange) > 0) {
        status = run_round(&exchange);
        if (count_unanswered(&exchange) == 0)
            return ZK_OK;
        int64_t resend_ms = deadline_after(RESEND_PAUSE_MS);
        while (status == ZK_OK && monotonic_ms() < resend_ms)
            status = await_change(&exchange, resend_ms);
    }
    return status;
}

ZkStatus zk_exchange(Zk zk, Arena *arena, ZkRequest *requests, size_t count)
{
    int64_t began_us = monotonic_us();
    ZkStatus status = exchange_until_answered(zk, arena, requests, count);
    histogram_record(&zk.session->durations, monotonic_us() - began_us);
    return status;
}

bool zk_owns(Zk zk, const ZkStat *stat)
{
    LOCK_SCOPE(&zk.session->lock);
    const ZkLink *first_link = zk.session->links->pdata[0];
    return stat->owner != 0 && stat->owner == first_link->session_id && !zk.session->is_expired;
}
