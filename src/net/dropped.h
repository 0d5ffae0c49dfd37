/* dropped.h - sockets that came too fast, each left unanswered for a while before it is closed, so that a client which
 * tries again at once is slowed down. Private to net/.
 *
 * Threads  A listener's.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_DROPPED_SOCKETS = 64 };

/* Zeroed, it is empty. */
typedef struct {
    struct {
        int socket;
        int64_t until_ms;
    } items[MAX_DROPPED_SOCKETS];
    size_t count;
} DroppedSockets;

/* Takes the socket over. If too many are held, it is closed at once. */
void dropped_add(DroppedSockets *dropped, int socket, int64_t until_ms);
/* Closes each when its time has come. Returns once none is left, or `listening` has something to accept. */
void dropped_tend(DroppedSockets *dropped, int listening);
void dropped_close_all(DroppedSockets *dropped);
