/* api_versions.c - ApiVersions (key 18), v0-v4. From v3 the client names its software.
 *
 * This is the one request that is answered at a version we do not know: serve.c passes NULL for `in`. */
#include "api/api_table.h"
#include "api/handlers.h"
#include "cluster/offer.h"

static bool is_software_label(Str label)
{
    if (label.size == 0 || !g_ascii_isalnum(label.data[0]) || !g_ascii_isalnum(label.data[label.size - 1]))
        return false;
    for (const char *c = label.data; c < label.data + label.size; c++)
        if (!g_ascii_isalnum(*c) && *c != '.' && *c != '-')
            return false;
    return true;
}

static Offer offer_for(const Request *req)
{
    Offer offer;
    for (int16_t key = 0; key < API_KEY_LIMIT; key++)
        offer.versions[key] = api_handler(key) ? api_schemas[key].last_version : NOT_OFFERED;
    offer_fit_to_protocol(&offer, req->services->config->ibp);
    if (!g_str_has_prefix(arena_cstr(req->arena, req->header.client_id) ?: "", OWN_CLIENT_ID_PREFIX))
        peer_offers_narrow(req->services->peer_offers, &offer);
    return offer;
}

static void advertise(ApiVersionsResponse *out, int16_t key, int16_t version)
{
    ARRAY_PUSH(&out->api_keys, (ApiVersionRange){.api_key = key, .max_version = version});
}

void handle_api_versions(Request *req, const ApiVersionsRequest *in, ApiVersionsResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->api_keys, API_KEY_LIMIT);
    if (!in) {
        /* In the layout that every client can read, with the versions to try again at. */
        req->header.version = 0;
        out->error_code = KAFKA_UNSUPPORTED_VERSION;
        advertise(out, API_API_VERSIONS, api_schemas[API_API_VERSIONS].last_version);
        return;
    }
    if (req->header.version >= 3 &&
        !(is_software_label(in->client_software_name) && is_software_label(in->client_software_version))) {
        out->error_code = KAFKA_INVALID_REQUEST;
        return;
    }
    out->finalized_features_epoch = *req->services->features_epoch;
    Offer offer = offer_for(req);
    for (int16_t key = 0; key < API_KEY_LIMIT; key++)
        if (offer.versions[key] >= 0)
            advertise(out, key, offer.versions[key]);
}
