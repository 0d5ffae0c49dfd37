/* deserializer.h - Kafka's own deserializers, as the console consumer prints their results. */
#pragma once

#include <glib.h>

#include "base/bytes.h"

typedef struct {
    const char *name;
    size_t size; /* that a field must have; 0 for any */
    void (*print)(Bytes field);
} Deserializer;

/* By the name of its Java class; the default for NULL. `setting` is for the error. NULL on error. */
const Deserializer *deserializer_find(const char *class_name, const char *setting, GError **error);
