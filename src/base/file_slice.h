/* file_slice.h - a run of bytes in a file, which the network can send without knowing about logs.
 *
 * Ownership  Lives in the arena of the request that read it, and keeps its bytes reachable until that arena is reset,
 *            even if the file is deleted meanwhile. It holds a descriptor only during a call.
 * Threads    The request's.
 */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

typedef struct FileSlice FileSlice;

struct FileSlice {
    size_t size;

    /* One sendfile() of the bytes from `from` on. Returns how many went, or -1 with errno. ESTALE means that the
     * file was truncated since the slice was made, so what went cannot be trusted: close the connection. */
    ssize_t (*send)(const FileSlice *slice, int socket, size_t from);

    /* Fills `into` with the bytes from `from` on. False, with errno, on failure; ESTALE as above. */
    bool (*read)(const FileSlice *slice, size_t from, MutableBytes into);
};
