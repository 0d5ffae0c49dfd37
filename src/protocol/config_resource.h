/* config_resource.h - the codes in the requests that describe and alter settings. */
#pragma once

#include <stdint.h>

#include "base/str.h"

typedef enum {
    CONFIG_RESOURCE_TOPIC = 2,
    CONFIG_RESOURCE_BROKER = 4, /* with the empty name: the defaults of all brokers */
    CONFIG_RESOURCE_BROKER_LOGGER = 8,
    CONFIG_RESOURCE_CLIENT_METRICS = 16,
} ConfigResourceType;

/* The last two are for lists. */
typedef enum { CONFIG_SET, CONFIG_DELETE, CONFIG_APPEND, CONFIG_SUBTRACT } ConfigOperation;

/* False if the name of a broker's resource is not a number. */
static inline bool config_resource_broker_id(Str name, int32_t *id)
{
    g_autofree char *text = str_dup(name);
    gint64 number = 0;
    bool is_number =
        strlen(text) == name.size && g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &number, NULL);
    *id = (int32_t)number;
    return is_number;
}
