/* inbox.h - cuts the bytes that a connection receives into frames. It does no I/O. Private to net/.
 *
 * Small frames share one buffer, so that one recv() can bring many. It grows beyond a few kilobytes only while there is
 * memory to spare. A frame that it cannot hold is large, and gets a buffer of its own, which may have to be waited for,
 * grows only as its bytes arrive and goes back as soon as the frame is done with.
 *
 * Threads  The connection's.
 */
#pragma once

#include "base/buffer.h"
#include "net/budget.h"

enum { MEMORY_WAIT_MS = 30000 };

typedef struct {
    size_t max_frame_bytes;
    bool has_had_frame;

    Buffer shared;
    Claim shared_claim;
    size_t taken;    /* how much of `shared` has been handed out */
    bool was_filled; /* the last receive could have brought more */

    Buffer large;
    Claim large_claim;
} Inbox;

typedef enum { INBOX_FRAME, INBOX_INCOMPLETE, INBOX_BAD_LENGTH } InboxStatus;

/* Hands out the next frame, without its length. It is valid until inbox_finish_frame(). */
InboxStatus inbox_peek_frame(const Inbox *inbox, MutableBytes *frame);
void inbox_finish_frame(Inbox *inbox);

/* The length that the next frame claims, if that much has arrived. */
bool inbox_claimed_length(const Inbox *inbox, int32_t *length);

/* Where to receive next, after INBOX_INCOMPLETE. May wait for the budget, and is empty if that was in vain. */
MutableBytes inbox_room(Inbox *inbox);
void inbox_received(Inbox *inbox, size_t size);

static inline bool inbox_awaits_large_frame(const Inbox *inbox)
{
    return inbox->large.data && inbox_peek_frame(inbox, &(MutableBytes){0}) == INBOX_INCOMPLETE;
}

static inline bool inbox_is_empty(const Inbox *inbox)
{
    return inbox->taken == inbox->shared.size && !inbox->large.data;
}

void inbox_release(Inbox *inbox);
