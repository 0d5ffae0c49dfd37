#include "api/api_table.h"

#include "api/handlers.h"

#define DEFINE_CALL(key, Message, name)                                    \
    static void *call_##name(Request *req, const void *in)                 \
    {                                                                      \
        Message##Response *out = arena_alloc_raw(req->arena, sizeof *out); \
        *out = WITH_DEFAULTS(Message##Response);                           \
        handle_##name(req, in, out);                                       \
        return out;                                                        \
    }
SERVED_APIS(DEFINE_CALL)

#define TABLE_ROW(key, Message, name) [key] = call_##name,
static Handler *const handlers[API_KEY_LIMIT] = {SERVED_APIS(TABLE_ROW)};

Handler *api_handler(int16_t api_key)
{
    return api_key >= 0 && api_key < API_KEY_LIMIT ? handlers[api_key] : NULL;
}
