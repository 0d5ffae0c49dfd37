/* api_versions.c - ApiVersions (key 18), v0-v4. From v3 the client names its software.
 *
 * This is the one request that is answered at a version we do not know: serve.c passes NULL for `in`. */
#include "api/api_table.h"
#include "api/handlers.h"

static bool is_software_label(Str label)
{
    if (label.size == 0 || !g_ascii_isalnum(label.data[0]) || !g_ascii_isalnum(label.data[label.size - 1]))
        return false;
    for (const char *c = label.data; c < label.data + label.size; c++)
        if (!g_ascii_isalnum(*c) && *c != '.' && *c != '-')
            return false;
    return true;
}

static void advertise(ApiVersionsResponse *out, int16_t key)
{
    ARRAY_PUSH(&out->api_keys, (ApiVersionRange){.api_key = key, .max_version = api_schemas[key].last_version});
}

void handle_api_versions(Request *req, const ApiVersionsRequest *in, ApiVersionsResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->api_keys, API_KEY_LIMIT);
    if (!in) {
        /* In the layout that every client can read, with the versions to try again at. */
        req->header.version = 0;
        out->error_code = KAFKA_UNSUPPORTED_VERSION;
        advertise(out, API_API_VERSIONS);
        return;
    }
    if (req->header.version >= 3 &&
        !(is_software_label(in->client_software_name) && is_software_label(in->client_software_version))) {
        out->error_code = KAFKA_INVALID_REQUEST;
        return;
    }
    out->finalized_features_epoch = *req->services->features_epoch;
    for (int16_t key = 0; key < API_KEY_LIMIT; key++)
        if (api_handler(key))
            advertise(out, key);
}
