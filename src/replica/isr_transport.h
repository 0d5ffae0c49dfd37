/* isr_transport.h - the two generations of changing an ISR. The inter-broker version chooses.
 *
 * Each makes one attempt, and sets the answer of every proposal whose outcome it learns.
 */
#pragma once

#include "cluster/controller_link.h"
#include "replica/isr_sender.h"

typedef ARRAY_OF(IsrProposal) IsrProposals;

/* From 2.7: asks the controller, by AlterPartition. */
void isr_propose_by_request(const ReplicasOptions *options, ControllerLink *link, IsrProposals proposals);

/* Before: writes the state znodes, and leaves the controller a notice. */
void isr_propose_by_znode(const ReplicasOptions *options, IsrProposals proposals);
