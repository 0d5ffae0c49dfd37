/* api_table.h - finds the handler for a request's key. */
#pragma once

#include "api/request.h"

/* Takes the decoded request, and returns the response struct, in the request's arena. */
typedef void *Handler(Request *req, const void *in);

/* NULL for a key that is not served. */
Handler *api_handler(int16_t api_key);
