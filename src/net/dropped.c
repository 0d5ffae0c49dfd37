#include "net/dropped.h"

#include <glib.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"

void dropped_add(DroppedSockets *dropped, int socket, int64_t until_ms)
{
    if (dropped->count == MAX_DROPPED_SOCKETS) {
        close(socket);
        return;
    }
    dropped->items[dropped->count].socket = socket;
    dropped->items[dropped->count++].until_ms = until_ms;
}

/* Returns when the next one is due. */
static int64_t close_due(DroppedSockets *dropped, int64_t now_ms)
{
    int64_t next_ms = NO_DEADLINE;
    for (size_t i = dropped->count; i-- > 0;) {
        if (dropped->items[i].until_ms > now_ms) {
            next_ms = MIN(next_ms, dropped->items[i].until_ms);
            continue;
        }
        close(dropped->items[i].socket);
        dropped->items[i] = dropped->items[--dropped->count];
    }
    return next_ms;
}

void dropped_tend(DroppedSockets *dropped, int listening)
{
    struct pollfd watched = {.fd = listening, .events = POLLIN};
    while (dropped->count > 0) {
        int64_t next_ms = close_due(dropped, monotonic_ms());
        if (dropped->count > 0 && poll(&watched, 1, poll_timeout_until(next_ms)) > 0)
            return;
    }
}

void dropped_close_all(DroppedSockets *dropped)
{
    close_due(dropped, NO_DEADLINE);
}
