/* incremental_alter_configs.c - IncrementalAlterConfigs (key 44), v0-v1. The versions differ only in encoding. */
#include "api/config_admin.h"
#include "api/handlers.h"

void handle_incremental_alter_configs(Request *req, const IncrementalAlterConfigsRequest *in,
                                      IncrementalAlterConfigsResponse *out)
{
    out->responses = request_alter_configs(req, in->resources, EDIT_CONFIGS, in->validate_only);
}
