/* config_resource.h - the codes in the requests that describe and alter settings. */
#pragma once

typedef enum {
    CONFIG_RESOURCE_TOPIC = 2,
    CONFIG_RESOURCE_BROKER = 4, /* with the empty name: the defaults of all brokers */
    CONFIG_RESOURCE_BROKER_LOGGER = 8,
    CONFIG_RESOURCE_CLIENT_METRICS = 16,
} ConfigResourceType;

/* The last two are for lists. */
typedef enum { CONFIG_SET, CONFIG_DELETE, CONFIG_APPEND, CONFIG_SUBTRACT } ConfigOperation;
