/* versions.h - which versions of each request a broker serves. */
#pragma once

#include "tools/admin_client.h"

/* Of any broker for NULL. The answer lives as long as the admin client. NULL on error. */
const ApiVersionsResponse *versions_ask(AdminClient *admin, const MetadataBroker *broker, GError **error);

/* NULL if the broker does not serve the request. */
const ApiVersionRange *versions_find(const ApiVersionsResponse *versions, int api_key);
