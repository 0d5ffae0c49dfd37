/* overlay.h - a broker's settings once those in ZooKeeper are laid over its file. */
#pragma once

#include "config/dynamic_config.h"

/* Passes over a value that is invalid in itself, or that only the file may give. Fails if the listeners do not fit
 * together. The result lives in the arena, and borrows the file. */
const BrokerConfig *config_overlay(Arena *arena, const BrokerLayers *layers, GError **error);
