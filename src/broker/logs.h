/* logs.h - the steps of a start that concern the log store, and what follows when a directory fails. */
#pragma once

#include "broker/broker.h"

bool logs_open(Broker *broker, GError **error);
/* Reads each topic's settings from ZooKeeper first, since recovery and retention depend on them. */
bool logs_load(Broker *broker, GError **error);
void logs_start(Broker *broker);

/* Gives the store the settings that ZooKeeper may change. */
void logs_retune(Broker *broker);
