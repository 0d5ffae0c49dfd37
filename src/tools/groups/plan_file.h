/* plan_file.h - new offsets as CSV. A row is "group,topic,partition,offset", or lacks the group if there is one only.
 */
#pragma once

#include "tools/positions.h"

/* Maps each group's id, a Str, to its sorted PositionArray. It all lives as long as the arena. Rows without a group
 * belong to `only_group`, and are refused if that is NULL. Returns NULL on error. */
GHashTable *plan_file_read(Arena *arena, const char *path, const char *only_group, GError **error);

/* The rows lack the group if it is the null string. */
void plan_file_print(Str group, PositionArray offsets);
