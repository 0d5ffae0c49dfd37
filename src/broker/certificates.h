/* certificates.h - TLS for the broker's listeners, and the security of its connections to other brokers. */
#pragma once

#include "broker/broker.h"

/* Needs the settings in ZooKeeper, which may hold the stores' places and passwords. */
bool certificates_load(Broker *broker, GError **error);

/* Takes changed settings and files into use. False, and logged, if they are refused: the earlier ones stay. */
bool certificates_follow(Broker *broker, const BrokerConfig *current);
