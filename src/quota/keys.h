/* keys.h - the quotas that an entity can have, by the names that requests, commands and znodes use.
 *
 * Threads  Any.
 */
#pragma once

#include "config/setting.h"
#include "quota/entity.h"

/* In the order of Kafka's answers, which shows in what commands print. */
typedef enum {
    QUOTA_REQUEST_TIME, /* percent of one processor */
    QUOTA_PRODUCE,      /* bytes a second */
    QUOTA_FETCH,        /* bytes a second */
    QUOTA_MUTATIONS,    /* partitions created or deleted, a second */
    QUOTA_CONNECTIONS,  /* new ones a second. An address has only this, and nothing else has it */
    QUOTA_KIND_LIMIT,
} QuotaKind;

enum { CLIENT_QUOTA_KINDS = QUOTA_CONNECTIONS };

/* Its name, type and bounds. */
const Setting *quota_key(QuotaKind kind);
/* NULL unless the entity can have a quota of that name. */
const Setting *quota_key_find(const QuotaEntity *entity, Str name);

/* False if the config has no such quota. One that is no number is logged, and counts as none. */
bool quota_read(const StoredEntity *stored, QuotaKind kind, double *value);

/* NULL if the text may be stored, and otherwise what is wrong with it, in Kafka's words. */
const char *quota_check_text(Arena *arena, const Setting *key, const char *text);
