/* entity.h - whom a quota is set for, and where ZooKeeper keeps it.
 *
 * An entity is a user, a client id, one user's client id, or an address. Each part is a name or the default.
 * Ownership  Names are borrowed, and results live in the arena.
 * Threads    Any, with no lock held.
 */
#pragma once

#include "protocol/messages.h"
#include "zk/configs.h"

typedef enum {
    NAME_ABSENT,
    NAME_GIVEN,
    NAME_DEFAULT,
    NAME_ANY, /* only in a pattern: given or the default */
} NameKind;

typedef struct {
    NameKind kind;
    Str text; /* if it is given; not sanitised */
} EntityName;

#define ANY_NAME ((EntityName){NAME_ANY})

/* The null string is the default. */
static inline EntityName entity_name_of(Str text)
{
    return (EntityName){text.data ? NAME_GIVEN : NAME_DEFAULT, text};
}

typedef struct {
    EntityName user, client, address;
} QuotaEntity;

/* The match_type of DescribeClientQuotas. */
enum { QUOTA_MATCH_NAME, QUOTA_MATCH_DEFAULT, QUOTA_MATCH_ANY };

/* The part that requests call "user", "client-id" or "ip". NULL for any other type. */
EntityName *quota_entity_part(QuotaEntity *entity, Str type);
/* As requests have it. */
QuotaEntityPartArray quota_entity_parts(Arena *arena, const QuotaEntity *entity);

/* For an entity that has some part, and no address beside another. */
ZkEntity quota_entity_znode(Arena *arena, const QuotaEntity *entity);
/* False if the znode is not such an entity's. */
bool quota_entity_of_znode(Arena *arena, ZkEntity znode, QuotaEntity *entity);

typedef struct {
    QuotaEntity entity;
    ZkEntity znode;
    Properties *config; /* empty if there is no node; NULL, and logged, if it is malformed or cannot be read */
} StoredEntity;

typedef ARRAY_OF(StoredEntity) StoredEntities;

/* Appends the entities that have just the parts of `pattern`, by name. `found` starts out zeroed. */
ZkStatus quota_entities_find(Zk zk, Arena *arena, QuotaEntity pattern, StoredEntities *found);
/* The same, with those that have further parts too. So an empty pattern finds all. */
ZkStatus quota_entities_find_containing(Zk zk, Arena *arena, QuotaEntity pattern, StoredEntities *found);
