/* inbox.h - cuts the bytes that a connection receives into frames. It does no I/O. Private to net/.
 *
 * Small frames share one buffer, so that one recv() can bring many. A large frame gets a buffer of its own from the
 * budget, which grows only as its bytes arrive and goes back as soon as the frame is done with.
 *
 * Threads  The connection's.
 */
#pragma once

#include "base/buffer.h"
#include "net/budget.h"

typedef struct {
    size_t max_frame_bytes;
    Budget *budget; /* or NULL */

    Buffer shared;
    size_t taken;    /* how much of `shared` has been handed out */
    bool was_filled; /* the last receive could have brought more */

    Buffer large;
    Claim claim;
} Inbox;

typedef enum { INBOX_FRAME, INBOX_INCOMPLETE, INBOX_BAD_LENGTH } InboxStatus;

/* Hands out the next frame, without its length. It is valid until inbox_finish_frame(). */
InboxStatus inbox_peek_frame(const Inbox *inbox, MutableBytes *frame);
void inbox_finish_frame(Inbox *inbox);

/* The length that the next frame claims, if that much has arrived. */
bool inbox_claimed_length(const Inbox *inbox, int32_t *length);

/* Where to receive next, after INBOX_INCOMPLETE. May wait for the budget, and is empty if the budget was closed. */
MutableBytes inbox_room(Inbox *inbox);
void inbox_received(Inbox *inbox, size_t size);

static inline bool inbox_is_empty(const Inbox *inbox)
{
    return inbox->taken == inbox->shared.size && !inbox->large.data;
}

void inbox_release(Inbox *inbox);
