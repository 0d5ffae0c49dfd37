/* acl_request.h - what the handlers of the requests about ACLs share. */
#pragma once

#include "acl/admin.h"
#include "api/request.h"

#define NO_AUTHORIZER ((Refusal){KAFKA_SECURITY_DISABLED, STR("No Authorizer is configured.")})

/* Gives the ACLs in force, which last as long as the request. */
Refusal request_acls(Request *req, const AclSet **set);

/* False, and the connection is closed as Kafka closes it, if a field is UNKNOWN. */
bool request_acl_is_known(Request *req, AclBinding acl);

AclEditor request_acl_editor(Request *req);

/* Logs the change, and returns once it is in force on this broker. */
void request_apply_acls(Request *req, const char *verb, size_t count);
