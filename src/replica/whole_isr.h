/* whole_isr.h - tells the cleaner whether any replica of a partition could still be missing a tombstone.
 *
 * Each member of the ISR has all that is committed. So ZooKeeper's word serves a follower as well as a leader, and
 * nothing need be remembered across elections or restarts.
 *
 * Threads  Any, with no lock held. It may wait a few seconds for ZooKeeper.
 */
#pragma once

#include "cluster/metadata.h"
#include "zk/session.h"

/* Whether every assigned replica was in the ISR at some moment during the call. False if that cannot be learnt. */
bool isr_is_whole(ZkSession *zookeeper, MetadataCache *metadata, TopicPartition name);
