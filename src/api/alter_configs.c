/* alter_configs.c - AlterConfigs (key 33), v0-v2. The versions differ only in encoding.
 *
 * It replaces all of a resource's settings: those that it does not name go back to their defaults. */
#include "api/config_admin.h"
#include "api/handlers.h"
#include "protocol/config_resource.h"

static EditedResource as_edits(Arena *arena, const AlterConfigsResource *resource)
{
    EditedResource edited = {.resource_type = resource->resource_type, .resource_name = resource->resource_name};
    ARENA_ARRAY_RESERVE(arena, &edited.configs, resource->configs.count);
    FOR_EACH (config, resource->configs)
        ARRAY_PUSH(&edited.configs,
                   (ConfigEdit){.name = config->name, .config_operation = CONFIG_SET, .value = config->value});
    return edited;
}

void handle_alter_configs(Request *req, const AlterConfigsRequest *in, AlterConfigsResponse *out)
{
    EditedResourceArray resources;
    ARENA_ARRAY_RESERVE(req->arena, &resources, in->resources.count);
    FOR_EACH (resource, in->resources)
        ARRAY_PUSH(&resources, as_edits(req->arena, resource));
    out->responses = request_alter_configs(req, resources, REPLACE_CONFIGS, in->validate_only);
}
