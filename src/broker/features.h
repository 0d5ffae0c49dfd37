/* features.h - follows /feature, whose version is the epoch of the finalized features in ApiVersions. */
#pragma once

#include "broker/broker.h"

/* Reads it as an errand, now and after each change, until the broker's `feature_watcher` is stopped. */
void features_follow(Broker *broker);
