#include "client/lookup.h"

#include "base/refcount.h"
#include "base/thread.h"

struct Lookup {
    RefCount refs;
    char *host;
    char service[12];
    Wakeup *done;
    atomic_bool has_finished; /* publishes the fields below */
    int status;
    struct addrinfo *addresses;
};

static int resolve(Lookup *lookup, int flags)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV | flags, .ai_socktype = SOCK_STREAM};
    return getaddrinfo(lookup->host, lookup->service, &hints, &lookup->addresses);
}

static void *resolve_name(void *argument)
{
    g_autoptr(Lookup) lookup = argument;
    lookup->status = resolve(lookup, 0);
    lookup->has_finished = true;
    wakeup_signal(lookup->done);
    return NULL;
}

Lookup *lookup_start(const char *host, int32_t port, Wakeup *done)
{
    Lookup *lookup = g_new0(Lookup, 1);
    refcount_init(&lookup->refs);
    lookup->host = g_strdup(*host ? host : "localhost"); /* as the JVM reads an empty host */
    g_snprintf(lookup->service, sizeof lookup->service, "%d", port);
    lookup->done = wakeup_ref(done);
    if (resolve(lookup, AI_NUMERICHOST) == 0) {
        lookup->has_finished = true;
        return lookup;
    }

    pthread_t thread;
    refcount_take(&lookup->refs);
    if (thread_try_start(&thread, "lookup", resolve_name, lookup) == 0) {
        pthread_detach(thread);
    } else {
        refcount_drop(&lookup->refs);
        lookup->status = EAI_AGAIN;
        lookup->has_finished = true;
    }
    return lookup;
}

void lookup_unref(Lookup *lookup)
{
    if (!refcount_drop(&lookup->refs))
        return;
    g_clear_pointer(&lookup->addresses, freeaddrinfo);
    wakeup_unref(lookup->done);
    g_free(lookup->host);
    g_free(lookup);
}

bool lookup_has_finished(const Lookup *lookup)
{
    return lookup->has_finished;
}

const struct addrinfo *lookup_addresses(const Lookup *lookup, const char **cause)
{
    *cause = gai_strerror(lookup->status);
    return lookup->addresses;
}
