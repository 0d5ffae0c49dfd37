/* log_identity.h - the content of meta.properties, which says whose a log directory is. */
#pragma once

#include "base/properties.h"
#include "storage/log_store.h"

/* NULL, with cause and remedy, if it is damaged or is not a ZooKeeper-mode broker's. `path` names it in the error. */
Properties *log_identity_parse(const char *path, Str text, GError **error);

/* Borrows from `stored`. */
LogStoreIdentity log_identity_of(const Properties *stored);

/* Fails if the directory belongs to another broker or cluster. Unknown parts are not compared. */
bool log_identity_check(const char *directory, LogStoreIdentity stored, LogStoreIdentity identity, GError **error);
