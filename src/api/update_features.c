/* update_features.c - UpdateFeatures (key 57), v0-v1. v1 has an upgrade type in place of allow_downgrade.
 *
 * A broker in ZooKeeper mode supports no feature, so none can be finalized, and each update is refused. */
#include "api/handlers.h"
#include "api/topic_admin.h"
#include "controller/controller.h"

enum { UPGRADE = 1, SAFE_DOWNGRADE, UNSAFE_DOWNGRADE };

static Str why_refused(Request *req, const FeatureUpdate *update)
{
    int type = req->header.version > 0 ? update->upgrade_type : update->allow_downgrade ? SAFE_DOWNGRADE : UPGRADE;
    if (update->feature.size == 0)
        return STR("Feature name can not be empty.");
    if (type < UPGRADE || type > UNSAFE_DOWNGRADE)
        return STR("Received unknown upgrade type.");
    if (update->max_version_level >= 1)
        return STR("Could not apply finalized feature update because the provided feature is not supported.");
    if (type != UPGRADE)
        return STR("Can not delete non-existing finalized feature.");
    return arena_printf(req->arena,
                        "Can not provide versionLevel: %d less than 1 without setting the SAFE downgradeType in the "
                        "request.",
                        update->max_version_level);
}

void handle_update_features(Request *req, const UpdateFeaturesRequest *in, UpdateFeaturesResponse *out)
{
    out->error_message = (Str){0};
    if (!controller_is_active(req->services->controller)) {
        out->error_code = KAFKA_NOT_CONTROLLER;
        return;
    }
    if (req->services->config->ibp->feature_znode == IBP_NEVER) {
        out->error_code = KAFKA_INVALID_REQUEST;
        out->error_message = STR("Feature versioning system is disabled.");
        return;
    }
    NameTally names = name_tally_new(req);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, in->feature_updates.count);
    FOR_EACH (update, in->feature_updates)
        if (name_tally_add(names, &update->feature) == 1)
            ARRAY_PUSH(&out->results, (FeatureUpdateResult){.feature = update->feature,
                                                            .error_code = KAFKA_INVALID_REQUEST,
                                                            .error_message = why_refused(req, update)});
}

void refuse_update_features(Request *req G_GNUC_UNUSED, const UpdateFeaturesRequest *in G_GNUC_UNUSED, KafkaError error,
                            UpdateFeaturesResponse *out)
{
    out->error_code = error;
    out->error_message = denial_message(error);
}
