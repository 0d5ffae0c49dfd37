#include "base/clock.h"
#include "base/thread.h"
#include "net/inbox.h"
#include "tests/unit/unit.h"

static void append_frame(Buffer *stream, size_t size, uint8_t filler)
{
    store_int32(buffer_extend(stream, 4), (int32_t)size);
    memset(buffer_extend(stream, size), filler, size);
}

/* Returns how many of the bytes the inbox had room for. */
static size_t deliver(Inbox *inbox, const uint8_t *bytes, size_t size)
{
    MutableBytes room = inbox_room(inbox);
    ck_assert_uint_gt(room.size, 0);
    size = MIN(size, room.size);
    memcpy(room.data, bytes, size);
    inbox_received(inbox, size);
    return size;
}

TEST(net, frames_come_out_whole_however_the_stream_is_cut)
{
    enum { FRAMES = 200 };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_auto(Buffer) stream = {0};
    size_t sizes[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        sizes[i] = g_rand_int_range(dice, 0, 1 << g_rand_int_range(dice, 0, 21));
        append_frame(&stream, sizes[i], i);
    }

    Inbox inbox = {.max_frame_bytes = MIB};
    int seen = 0;
    for (size_t sent = 0; sent < stream.size;) {
        size_t piece = 1 + g_rand_int_range(dice, 0, 1 << g_rand_int_range(dice, 0, 19));
        sent += deliver(&inbox, stream.data + sent, MIN(piece, stream.size - sent));
        for (MutableBytes frame; inbox_peek_frame(&inbox, &frame) == INBOX_FRAME; seen++) {
            ck_assert_uint_eq(frame.size, sizes[seen]);
            ck_assert(frame.size == 0 ||
                      (frame.data[0] == seen && !memcmp(frame.data, frame.data + 1, frame.size - 1)));
            inbox_finish_frame(&inbox);
        }
    }
    ck_assert_int_eq(seen, FRAMES);
    ck_assert(inbox_is_empty(&inbox));
    inbox_release(&inbox);
}

TEST(net, a_length_past_the_limit_is_refused_at_once)
{
    const int32_t lengths[] = {-1, INT32_MIN, 1001, INT32_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        Inbox inbox = {.max_frame_bytes = 1000};
        uint8_t length[4];
        store_int32(length, lengths[i]);
        deliver(&inbox, length, sizeof length);
        ck_assert_int_eq(inbox_peek_frame(&inbox, &(MutableBytes){0}), INBOX_BAD_LENGTH);
        inbox_release(&inbox);
    }
}

TEST(net, memory_follows_the_bytes_that_arrive_and_not_the_length_claimed)
{
    g_auto(Buffer) stream = {0};
    append_frame(&stream, 64 * KIB, 0);
    store_int32(stream.data, 100 * MIB);

    Inbox inbox = {.max_frame_bytes = 100 * MIB};
    for (size_t sent = 0; sent < stream.size;) {
        sent += deliver(&inbox, stream.data + sent, MIN(100, stream.size - sent));
        ck_assert_uint_le(inbox.shared.capacity + inbox.large.capacity, 4 * KIB + 66 * sent);
    }
    inbox_release(&inbox);
}

TEST(net, a_frame_comes_out_whole_when_there_is_no_memory_to_read_ahead)
{
    g_auto(Buffer) stream = {0};
    append_frame(&stream, 50 * KIB, 7);
    Inbox inbox = {.max_frame_bytes = MIB, .shared_claim = {budget_new(0)}};
    for (size_t sent = 0; sent < stream.size;)
        sent += deliver(&inbox, stream.data + sent, stream.size - sent);
    MutableBytes frame;
    ck_assert_int_eq(inbox_peek_frame(&inbox, &frame), INBOX_FRAME);
    ck_assert_mem_eq(frame.data, stream.data + 4, 50 * KIB);
    ck_assert_uint_eq(inbox.shared.capacity, 4 * KIB);
    inbox_release(&inbox);
    budget_free(inbox.shared_claim.budget);
}

static bool raise_now(Claim *claim, size_t bytes, bool gives_way)
{
    return claim_raise(claim, (Demand){bytes, bytes, gives_way ? RANK_GIVES_WAY : RANK_USUAL, .deadline_ms = 0});
}

/* Two claims spend the budget and overdraw it, and a third waits for it on a thread of its own. */
typedef struct {
    Claim within, beyond, waiting;
    pthread_t thread;
    bool was_granted;
} Shortage;

static void *wait_for_much(void *argument)
{
    Shortage *shortage = argument;
    shortage->was_granted = claim_raise(&shortage->waiting, (Demand){60, 60, RANK_GIVES_WAY, NO_DEADLINE});
    return NULL;
}

static Budget *begin_shortage(Shortage *shortage)
{
    Budget *budget = budget_new(100);
    *shortage = (Shortage){{budget}, {budget}, {budget}};
    ck_assert(raise_now(&shortage->within, 50, true));
    ck_assert(raise_now(&shortage->beyond, 1, true));
    ck_assert(raise_now(&shortage->beyond, 500, true));
    ck_assert(!claim_is_in_the_way(&shortage->beyond));
    shortage->thread = thread_start("claimant", wait_for_much, shortage);
    while (!claim_is_in_the_way(&shortage->beyond))
        g_thread_yield();
    return budget;
}

TEST(net, a_claim_that_waits_for_the_budget_is_granted_when_another_is_settled)
{
    Shortage shortage;
    Budget *budget = begin_shortage(&shortage);
    claim_settle(&shortage.beyond);
    pthread_join(shortage.thread, NULL);
    ck_assert(shortage.was_granted);
    budget_free(budget);
}

TEST(net, claims_that_give_way_leave_half_of_the_budget_and_closing_refuses_them)
{
    Shortage shortage;
    Budget *budget = begin_shortage(&shortage);
    Claim usual = {budget};
    ck_assert(!raise_now(&usual, 1, true));
    ck_assert(raise_now(&usual, 50, false));
    ck_assert(!raise_now(&usual, 51, false));
    budget_close(budget);
    pthread_join(shortage.thread, NULL);
    ck_assert(!shortage.was_granted);
    budget_free(budget);
}
