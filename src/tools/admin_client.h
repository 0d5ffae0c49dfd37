/* admin_client.h - a command's way to a cluster: any bootstrap server, a given broker, the controller, and a
 * group's coordinator.
 *
 * Each request goes at the newest version that both ends know.
 * Ownership  Answers live as long as the AdminClient.
 * Threads    One.
 */
#pragma once

#include "base/properties.h"
#include "protocol/errors.h"
#include "protocol/messages.h"

struct ClientSecurity;
typedef struct AdminClient AdminClient;

/* `servers` is "host:port,host:port". `settings` (or NULL) is what --command-config holds. Returns once a server has
 * answered, or NULL after a few seconds. */
AdminClient *admin_client_connect(const char *servers, const Properties *settings, GError **error);
/* The same with a way in that exists already, or NULL for plain text. Borrows it. */
AdminClient *admin_client_connect_as(const char *servers, const struct ClientSecurity *security, GError **error);
void admin_client_free(AdminClient *admin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AdminClient, admin_client_free)

/* For connections of the caller's own to the same listener. */
const struct ClientSecurity *admin_client_security(const AdminClient *admin);

/* For the requests that tell the broker how long it may wait. */
int32_t admin_client_timeout_ms(const AdminClient *admin);

/* Sleeps between two attempts. False, at once, if the deadline has passed. */
bool admin_client_pause(AdminClient *admin, int64_t deadline_ms);

/* The version that admin_client_call() would use, or -1. */
int16_t admin_client_version(AdminClient *admin, int16_t api_key, GError **error);

/* Each call returns the response struct. NULL with ERROR_CONFIG means that the broker does not serve the request. */
void *admin_client_call(AdminClient *admin, int16_t api_key, const void *request, GError **error);
void *admin_client_call_broker(AdminClient *admin, const MetadataBroker *broker, int16_t api_key, const void *request,
                               GError **error);

/* The live brokers, by id, and perhaps every topic. */
MetadataResponse *admin_client_describe_cluster(AdminClient *admin, bool with_topics, GError **error);

/* Finds the error that tells whether to ask again. */
typedef KafkaError FirstError(const void *response);

/* Waits out an election, and asks again after NOT_CONTROLLER. */
void *admin_client_call_controller(AdminClient *admin, int16_t api_key, const void *request, FirstError *first_error,
                                   GError **error);

/* Asks again while the broker is loading its groups. */
void *admin_client_call_once_loaded(AdminClient *admin, const MetadataBroker *broker, int16_t api_key,
                                    const void *request, FirstError *first_error, GError **error);

/* Asks again while the group has no coordinator, or that is loading, moving or out of reach. */
void *admin_client_call_coordinator(AdminClient *admin, Str group, int16_t api_key, const void *request,
                                    FirstError *first_error, GError **error);
void *admin_client_call_transaction_coordinator(AdminClient *admin, Str transactional_id, int16_t api_key,
                                                const void *request, FirstError *first_error, GError **error);
/* The one that answered the latest such call. */
const MetadataBroker *admin_client_last_coordinator(const AdminClient *admin);
