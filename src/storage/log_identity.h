/* log_identity.h - the files that say whose a log directory is, and which topic's a partition's. */
#pragma once

#include "base/properties.h"
#include "storage/log_store.h"

#define TOPIC_ID_FILE "partition.metadata"

/* The id in the text of that file, or zero if it is damaged. */
Uuid log_identity_parse_topic_id(const char *text);

/* Of meta.properties. NULL, with cause and remedy, if it is damaged or is not a ZooKeeper-mode broker's. `path` names
 * it in the error. */
Properties *log_identity_parse(const char *path, Str text, GError **error);

/* Borrows from `stored`. */
LogStoreIdentity log_identity_of(const Properties *stored);

/* Fails if the directory belongs to another broker or cluster. Unknown parts are not compared. */
bool log_identity_check(const char *directory, LogStoreIdentity stored, LogStoreIdentity identity, GError **error);
