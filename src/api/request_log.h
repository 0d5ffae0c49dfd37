/* request_log.h - kafka.request.logger: at DEBUG, a line for each request. */
#pragma once

#include "api/request.h"

/* The request's key is one that is served. */
void request_log(const Request *req, size_t frame_bytes);
