/* admin.h - answers the three requests about ACLs: for a broker, and for a command that goes to ZooKeeper itself. */
#pragma once

#include "acl/acl_set.h"
#include "acl/edits.h"
#include "protocol/messages.h"

/* Each is tried against every ACL. */
enum { MAX_ACL_FILTERS = 10000 };

/* The answer points into the set. */
void acl_describe(const AclSet *set, Arena *arena, const DescribeAclsRequest *in, DescribeAclsResponse *out);

void acl_create(const AclEditor *editor, const CreateAclsRequest *in, CreateAclsResponse *out);
void acl_refuse_creations(Arena *arena, const CreateAclsRequest *in, Refusal refusal, CreateAclsResponse *out);

/* `known` says where to look for what a filter does not name exactly. The answer points into it. */
void acl_delete(const AclEditor *editor, const AclSet *known, const DeleteAclsRequest *in, DeleteAclsResponse *out);
void acl_refuse_deletions(Arena *arena, const DeleteAclsRequest *in, Refusal refusal, DeleteAclsResponse *out);

/* A negative number in a request stays out of range. */
static inline AclBinding acl_of_creation(const AclCreation *asked)
{
    return (AclBinding){{(uint8_t)asked->resource_type, (uint8_t)asked->resource_pattern_type, asked->resource_name},
                        {asked->principal, asked->host, (uint8_t)asked->operation, (uint8_t)asked->permission_type}};
}

/* For a DescribeAclsRequest or a DeleteAclsFilter, which have the same fields. */
#define ACL_FILTER_OF(asked)                                                                      \
    ((AclBinding){{(uint8_t)(asked)->resource_type_filter, (uint8_t)(asked)->pattern_type_filter, \
                   (asked)->resource_name_filter},                                                \
                  {(asked)->principal_filter, (asked)->host_filter, (uint8_t)(asked)->operation,  \
                   (uint8_t)(asked)->permission_type}})
