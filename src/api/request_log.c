#include "api/request_log.h"

#include "base/loggers.h"

void request_log(const Request *req, size_t frame_bytes)
{
    if (!logger_is_enabled(__FILE__, LEVEL_DEBUG))
        return;
    const RequestHeader *header = &req->header;
    LOG_DEBUG("Request %s v%d of %zu bytes, with correlation id %d, from %s on %s, client id \"%.*s\"",
              api_schema(header->api_key)->name, header->version, frame_bytes, header->correlation_id,
              connection_peer(req->connection), req->listener, STR_ARGS(header->client_id));
}
