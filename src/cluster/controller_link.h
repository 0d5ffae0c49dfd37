/* controller_link.h - blocking calls to whichever broker the metadata names as the controller.
 *
 * A link has one connection, so each user has its own, and none waits behind another's slow request.
 *
 * Ownership  Borrows the cache. An answer lives wholly in the arena.
 * Threads    Any, with no lock held; calls take turns. controller_link_shut_down() may be called during a call.
 */
#pragma once

#include "cluster/metadata.h"

struct ClientSecurity;
typedef struct ControllerLink ControllerLink;

typedef struct {
    int16_t api_key;
    int16_t version;
    bool negotiate; /* `version` is then the highest to use, and is replaced by the one that was used */
    const void *request;
    int64_t deadline_ms; /* monotonic */
} ControllerCall;

/* `listener` is the inter-broker listener's name. Strings are copied. NULL when the process is out of descriptors. */
ControllerLink *controller_link_new(MetadataCache *cache, const char *listener, const struct ClientSecurity *security,
                                    const char *client_id, GError **error);
void controller_link_free(ControllerLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControllerLink, controller_link_free)

/* Waits until a controller is known, makes one attempt, and returns the response struct. The attempt is given up as
 * soon as the metadata names another controller. NULL with ERROR_CANCELLED only after a shutdown; after any other
 * error the request may or may not have been carried out. On those, and on NOT_CONTROLLER, pause and call again. */
void *controller_link_call(ControllerLink *link, ControllerCall *call, Arena *arena, GError **error);

/* Sleeps between attempts, until the deadline or until the controller is another than the one last called.
 * False after a shutdown. */
bool controller_link_pause(ControllerLink *link, int64_t deadline_ms);

/* Ends the calls and pauses in progress at once, and every later one. */
void controller_link_shut_down(ControllerLink *link);
