/* zookeeper_rig.h - a real ZooKeeper on loopback, behind a relay that can fail the way networks do. */
#pragma once

#include <stdint.h>

typedef struct ZookeeperRig ZookeeperRig;

typedef enum {
    RELAY_OPEN,
    RELAY_CUT,          /* closes every connection, and each new one */
    RELAY_LOSE_A_REPLY, /* passes the next write on, cuts when its reply comes, and then opens again */
} RelayMode;

/* Returns once the server answers. It ends with the test's process at the latest. */
ZookeeperRig *zookeeper_rig_start(void);
void zookeeper_rig_stop(ZookeeperRig *rig);

uint16_t zookeeper_rig_direct_port(const ZookeeperRig *rig);
uint16_t zookeeper_rig_relay_port(const ZookeeperRig *rig);

void zookeeper_rig_set_relay(ZookeeperRig *rig, RelayMode mode);
RelayMode zookeeper_rig_relay_mode(ZookeeperRig *rig);
