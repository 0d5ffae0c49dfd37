/* json.h - what the znode codecs share. Private to zk/. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/logging.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define MALFORMED(error, ...) fail(error, ERROR_MALFORMED, CAUSE(__VA_ARGS__), NO_REMEDY)

/* NULL unless the data is a JSON object. */
json_t *znode_parse(Str data, GError **error);
/* Takes the reference. */
Str znode_format(Arena *arena, json_t *root);

bool znode_to_int32(const json_t *value, int32_t *number);

/* Members that must be there. A string is borrowed from `object`. */
bool znode_int32(const json_t *object, const char *key, int32_t *number, GError **error);
bool znode_string(const json_t *object, const char *key, const char **text, GError **error);

/* NULL for a member that is missing or null. */
json_t *znode_optional(const json_t *object, const char *key);

/* A JSON string of any bytes: those that are not UTF-8 are replaced. */
json_t *znode_text(const char *text);

#define LOG_MALFORMED(path, error) LOG_LIMITED(LEVEL_WARN, "The znode %s is malformed: %s", path, (error)->message)
