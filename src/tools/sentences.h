/* sentences.h - messages that quote files and znodes, which must not command the terminal. */
#pragma once

#include "tools/json_output.h"

/* On a line of its own. */
void sentence_print(const char *prefix, const char *sentence);

/* Both take an array of strings. */
void sentences_print(const char *prefix, const GPtrArray *sentences);
json_t *sentences_to_json(const GPtrArray *sentences);
