/* acl.h - an ACL, as requests and znodes have it. The numbers are those on the wire. */
#pragma once

#include "base/arena.h"

typedef enum {
    RESOURCE_UNKNOWN,
    RESOURCE_ANY,
    RESOURCE_TOPIC,
    RESOURCE_GROUP,
    RESOURCE_CLUSTER,
    RESOURCE_TRANSACTIONAL_ID,
    RESOURCE_DELEGATION_TOKEN,
    RESOURCE_USER,
} ResourceType;

typedef enum { PATTERN_UNKNOWN, PATTERN_ANY, PATTERN_MATCH, PATTERN_LITERAL, PATTERN_PREFIXED } PatternType;

typedef enum {
    ACL_UNKNOWN,
    ACL_ANY,
    ACL_ALL,
    ACL_READ,
    ACL_WRITE,
    ACL_CREATE,
    ACL_DELETE,
    ACL_ALTER,
    ACL_DESCRIBE,
    ACL_CLUSTER_ACTION,
    ACL_DESCRIBE_CONFIGS,
    ACL_ALTER_CONFIGS,
    ACL_IDEMPOTENT_WRITE,
    ACL_CREATE_TOKENS,
    ACL_DESCRIBE_TOKENS,
} AclOperation;

typedef enum { PERMISSION_UNKNOWN, PERMISSION_ANY, PERMISSION_DENY, PERMISSION_ALLOW } AclPermission;

#define ACL_CLUSTER_NAME STR("kafka-cluster")
#define ACL_WILDCARD STR("*") /* a literal name, or a host */
#define ACL_EVERY_USER STR("User:*")

/* A bit for each AclOperation, as in the answers that say what a client may do. */
typedef int32_t AclOperations;
#define ACL_BIT(operation) ((AclOperations)1 << (operation))
#define ACL_EVERY_OPERATION (~(AclOperations)0)

/* Those that mean something for the type. */
AclOperations acl_operations_of(ResourceType type);

/* The two spellings of each value of one of the enumerations above. */
typedef struct {
    const char *constant; /* "CLUSTER_ACTION" */
    const char *pascal;   /* "ClusterAction" */
} AclWord;

typedef struct {
    const AclWord *items;
    size_t count;
} AclWords;

extern const AclWords resource_type_words, pattern_type_words, acl_operation_words, acl_permission_words;

/* A number that is out of range is spelled as UNKNOWN. */
AclWord acl_word(AclWords words, unsigned value);
/* Both ignore case, and return 0, which is UNKNOWN, if there is no such word. */
unsigned acl_find_constant(AclWords words, const char *text);
unsigned acl_find_pascal(AclWords words, const char *text);

typedef struct {
    ResourceType type;
    PatternType pattern_type;
    Str name;
} AclPattern;

typedef struct {
    Str principal, host;
    AclOperation operation;
    AclPermission permission;
} AclEntry;

typedef struct {
    AclPattern pattern;
    AclEntry entry;
} AclBinding;

typedef ARRAY_OF(AclPattern) AclPatternArray;
typedef ARRAY_OF(AclEntry) AclEntryArray;
typedef ARRAY_OF(AclBinding) AclBindingArray;

/* Whether it has the form "type:name". */
static inline bool acl_is_principal(Str text)
{
    return text.size > 0 && memchr(text.data, ':', text.size);
}

/* Whether it can be stored, having no field that only a filter may have. */
bool acl_pattern_is_definite(const AclPattern *pattern);
bool acl_entry_is_definite(const AclEntry *entry);

/* For qsort(). It orders by the fields in turn. */
int acl_pattern_compare(const void *left, const void *right);

/* Both sort, and drop repeats. */
void acl_patterns_normalize(AclPatternArray *patterns);
void acl_entries_normalize(AclEntryArray *entries);

/* In a filter, ANY and the null string match everything. PATTERN_MATCH finds all patterns that apply to the name. */
bool acl_pattern_matches(const AclPattern *filter, const AclPattern *pattern);
bool acl_entry_matches(const AclEntry *filter, const AclEntry *entry);
