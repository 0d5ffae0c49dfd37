/* membership.h - the console consumer's place in a group.
 *
 * It commits only what has reached standard output. A partition's offset is committed even if no record came, so that
 * the next run goes on from where this one started.
 * Threads  The main one. Rebalances happen inside membership_poll().
 */
#pragma once

#include "tools/console/client.h"
#include "tools/console/old_group.h"

typedef struct Membership Membership;

/* Reads group.id and the settings of commits. Then `client` must be opened with `settings` and `configuration`, which
 * this changes. With an `old_group`, which is borrowed, the offsets are kept there. NULL on error. */
Membership *membership_new(Client *client, OldGroup *old_group, Properties *settings, rd_kafka_conf_t *configuration,
                           GError **error);
void membership_free(Membership *membership);

/* Joins the group, or joins again with other topics. */
bool membership_subscribe(Membership *membership, const char *const *topics, GError **error);

/* The next record or error, for rd_kafka_message_destroy(); or NULL. */
rd_kafka_message_t *membership_poll(Membership *membership, int timeout_ms);
void membership_pass(Membership *membership, const rd_kafka_message_t *record);

/* Commits if it is time to. Call it often. Fails if the member cannot go on. */
bool membership_tend(Membership *membership, GError **error);

/* Tells of a last commit that fails, and then returns false. */
bool membership_leave(Membership *membership);
