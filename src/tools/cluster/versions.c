#include "tools/cluster/versions.h"

#include "base/error.h"

const ApiVersionsResponse *versions_ask(AdminClient *admin, const MetadataBroker *broker, GError **error)
{
    ApiVersionsRequest request = {STR("odradek"), STR(PACKAGE_VERSION)};
    const ApiVersionsResponse *versions =
        broker ? admin_client_call_broker(admin, broker, API_API_VERSIONS, &request, error)
               : admin_client_call(admin, API_API_VERSIONS, &request, error);
    if (!versions || !versions->error_code)
        return versions;
    fail(error, ERROR_NETWORK, CAUSE("ApiVersions was answered with %s", kafka_error_name(versions->error_code)),
         NO_REMEDY);
    return NULL;
}

const ApiVersionRange *versions_find(const ApiVersionsResponse *versions, int api_key)
{
    FOR_EACH (range, versions->api_keys)
        if (range->api_key == api_key)
            return range;
    return NULL;
}
