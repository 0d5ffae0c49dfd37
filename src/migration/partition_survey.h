/* partition_survey.h - reads the newest records of a partition on disk, without opening it as a log. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Adds to `traces` what the directory shows. Fails if it holds a format that is too new. Damage is passed over. */
bool partition_survey(const char *path, bool holds_offsets, unsigned *traces, GError **error);

/* Up to `most` bytes from that position, in the arena and followed by a NUL. No data if the file cannot be read. */
Str file_excerpt(Arena *arena, const char *directory, const char *name, size_t position, size_t most);

/* The names in a directory, sorted and NUL-terminated. None if it cannot be read. */
StrArray directory_names(Arena *arena, const char *path);
