/* url_encoding.h - the percent-encoding that Kafka gives the names of users and clients in ZooKeeper. */
#pragma once

#include "base/arena.h"

/* Escapes every byte but letters, digits and "-._". The result is NUL-terminated. */
Str url_encode(Arena *arena, Str text);

/* Also reads "+" as a space. False if a "%" lacks its two digits. The result is NUL-terminated. */
bool url_decode(Arena *arena, Str encoded, Str *text);
