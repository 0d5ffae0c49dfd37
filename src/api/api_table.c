#include "api/api_table.h"

#include "api/handlers.h"

/* The last column of the table. A right is KAFKA_NONE if the client has it, and a permission is true if all is well. */
#define CLUSTER(operation) request_check_cluster(req, ACL_##operation)
#define CLUSTER_EITHER(one, other) (request_has_cluster_right(req, ACL_##one) ? KAFKA_NONE : CLUSTER(other))
#define GROUP(operation) request_check_group(req, ACL_##operation, in->group_id)
#define TRANSACTION(operation) request_check_transaction(req, ACL_##operation, in->transactional_id)

#define ANYONE true
#define HANDLER_CHECKS(words) true
#define NEEDS(right) ((out->error_code = (right)) == KAFKA_NONE)
#define NEEDS_OR(right, refuse)          \
    ({                                   \
        KafkaError error = (right);      \
        if (error != KAFKA_NONE)         \
            refuse(req, in, error, out); \
        error == KAFKA_NONE;             \
    })

#define DEFINE_CALL(key, Message, name, permission)                        \
    static void *call_##name(Request *req, const void *message)            \
    {                                                                      \
        const Message##Request *in = message;                              \
        Message##Response *out = arena_alloc_raw(req->arena, sizeof *out); \
        *out = WITH_DEFAULTS(Message##Response);                           \
        if (permission)                                                    \
            handle_##name(req, in, out);                                   \
        return out;                                                        \
    }
SERVED_APIS(DEFINE_CALL)

#define TABLE_ROW(key, Message, name, permission) [key] = call_##name,
static Handler *const handlers[API_KEY_LIMIT] = {SERVED_APIS(TABLE_ROW)};

Handler *api_handler(int16_t api_key)
{
    return api_key >= 0 && api_key < API_KEY_LIMIT ? handlers[api_key] : NULL;
}
