/* reconfigure.h - hands the settings that ZooKeeper may change to the parts that they steer. */
#pragma once

/* Takes the Broker. Runs once before any client is served, and then as an errand after each change. */
void reconfigure(void *context);
