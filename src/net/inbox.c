#include "net/inbox.h"

#include "base/clock.h"
#include "base/pool.h"

enum {
    LENGTH_BYTES = 4,
    GROWTH_FACTOR = 32, /* of a large buffer, over what has arrived */
};
#define UNCLAIMED_BUFFER_BYTES (4 * KIB)
#define SHARED_BUFFER_LIMIT (128 * KIB)
/* Twice the most that clients send unless they are told otherwise. */
#define LARGEST_USUAL_FRAME (2 * MIB)

static MutableBytes unread(const Inbox *inbox)
{
    if (inbox->large.data)
        return (MutableBytes){inbox->large.data, inbox->large.size};
    if (!inbox->shared.data)
        return (MutableBytes){0};
    return (MutableBytes){inbox->shared.data + inbox->taken, inbox->shared.size - inbox->taken};
}

bool inbox_claimed_length(const Inbox *inbox, int32_t *length)
{
    MutableBytes bytes = unread(inbox);
    if (bytes.size < LENGTH_BYTES)
        return false;
    *length = load_int32(bytes.data);
    return true;
}

InboxStatus inbox_peek_frame(const Inbox *inbox, MutableBytes *frame)
{
    int32_t length;
    if (!inbox_claimed_length(inbox, &length))
        return INBOX_INCOMPLETE;
    if (length < 0 || (size_t)length > inbox->max_frame_bytes)
        return INBOX_BAD_LENGTH;
    MutableBytes bytes = unread(inbox);
    if (bytes.size - LENGTH_BYTES < (size_t)length)
        return INBOX_INCOMPLETE;
    *frame = (MutableBytes){bytes.data + LENGTH_BYTES, length};
    return INBOX_FRAME;
}

static void release_large(Inbox *inbox)
{
    buffer_release(&inbox->large);
    claim_settle(&inbox->large_claim);
}

void inbox_finish_frame(Inbox *inbox)
{
    inbox->has_had_frame = true;
    if (inbox->large.data)
        release_large(inbox);
    else
        inbox->taken += LENGTH_BYTES + (size_t)load_int32(inbox->shared.data + inbox->taken);
}

static Rank rank_of(const Inbox *inbox, size_t frame_bytes)
{
    if (frame_bytes > LARGEST_USUAL_FRAME)
        return RANK_GIVES_WAY;
    return !inbox->has_had_frame ? RANK_STRANGER : frame_bytes > SHARED_BUFFER_LIMIT ? RANK_USUAL : RANK_SMALL;
}

/* `arrived` is the start of the frame, in either buffer. */
static bool grow_large(Inbox *inbox, MutableBytes arrived, size_t frame_bytes)
{
    /* A step to just short of the end would have nearly all of the frame held twice while it is moved. */
    size_t step = arrived.size * GROWTH_FACTOR;
    size_t capacity = pool_block_size(2 * step < frame_bytes ? step : frame_bytes);
    Demand demand = {capacity, frame_bytes, rank_of(inbox, frame_bytes), deadline_after(MEMORY_WAIT_MS)};
    if (!claim_raise(&inbox->large_claim, demand))
        return false;
    buffer_grow(&inbox->large, capacity);
    if (inbox->large.size == 0) {
        buffer_append(&inbox->large, arrived.data, arrived.size);
        inbox->taken = inbox->shared.size;
    }
    return true;
}

static void try_to_grow_shared(Inbox *inbox)
{
    size_t capacity = 2 * inbox->shared.capacity;
    if (capacity <= UNCLAIMED_BUFFER_BYTES ||
        (capacity <= SHARED_BUFFER_LIMIT && claim_try_raise(&inbox->shared_claim, capacity)))
        buffer_grow(&inbox->shared, capacity);
}

/* Empty if one frame fills the buffer. */
static MutableBytes room_in_shared(Inbox *inbox)
{
    MutableBytes rest = unread(inbox);
    if (rest.size > 0 && inbox->taken > 0)
        memmove(inbox->shared.data, rest.data, rest.size);
    inbox->shared.size = rest.size;
    inbox->taken = 0;
    if (!inbox->shared.data || inbox->was_filled)
        try_to_grow_shared(inbox);
    inbox->was_filled = false;
    return (MutableBytes){inbox->shared.data + inbox->shared.size, inbox->shared.capacity - inbox->shared.size};
}

MutableBytes inbox_room(Inbox *inbox)
{
    int32_t length = 0;
    inbox_claimed_length(inbox, &length);
    size_t frame_bytes = LENGTH_BYTES + (size_t)length;
    bool outgrows_shared = frame_bytes > SHARED_BUFFER_LIMIT && unread(inbox).size * 4 > SHARED_BUFFER_LIMIT;
    if (!inbox->large.data && !outgrows_shared) {
        MutableBytes room = room_in_shared(inbox);
        if (room.size > 0)
            return room;
    }
    if (inbox->large.size == inbox->large.capacity && !grow_large(inbox, unread(inbox), frame_bytes))
        return (MutableBytes){0};
    /* Never past the frame's end, so that nothing is left to move when the buffer goes back. */
    return (MutableBytes){inbox->large.data + inbox->large.size,
                          MIN(frame_bytes, inbox->large.capacity) - inbox->large.size};
}

void inbox_received(Inbox *inbox, size_t size)
{
    if (inbox->large.data) {
        inbox->large.size += size;
    } else {
        inbox->shared.size += size;
        inbox->was_filled = inbox->shared.size == inbox->shared.capacity;
    }
}

void inbox_release(Inbox *inbox)
{
    release_large(inbox);
    buffer_release(&inbox->shared);
    claim_settle(&inbox->shared_claim);
    inbox->taken = 0;
    inbox->was_filled = false;
}
