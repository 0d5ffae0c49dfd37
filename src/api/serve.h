/* serve.h - the life of a connection's thread: read, decode, handle, answer. */
#pragma once

#include "api/request.h"

/* A ServeConnection for net/server.h. `services` is a `const Services *`. */
void serve_connection(void *services, Connection *connection);
