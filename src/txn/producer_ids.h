/* producer_ids.h - hands out producer ids that no other broker, and no earlier life of this one, has handed out.
 *
 * Ids come in blocks: from the controller, or straight from ZooKeeper where the inter-broker version says so.
 *
 * Threads  Any, with no lock held. One caller fetches the next block while the others wait for it.
 */
#pragma once

#include "cluster/controller_link.h"
#include "protocol/errors.h"
#include "protocol/ibp.h"
#include "zk/session.h"

typedef struct ProducerIds ProducerIds;

/* Borrows everything. `broker_epoch` is read for each block, since it changes with the ZooKeeper session. */
ProducerIds *producer_ids_new(int32_t broker_id, const _Atomic int64_t *broker_epoch, const Ibp *ibp,
                              ZkSession *session, ControllerLink *controller);
void producer_ids_free(ProducerIds *ids);

/* Waits a few seconds for a block if it must, and then gives KAFKA_COORDINATOR_LOAD_IN_PROGRESS, which clients retry.
 */
G_GNUC_WARN_UNUSED_RESULT
KafkaError producer_ids_next(ProducerIds *ids, int64_t *producer_id);
