#include "broker/features.h"

#include "zk/cluster_znodes.h"
#include "zk/paths.h"
#include "zk/reads.h"

enum { NO_FEATURES_EPOCH = -1 };

/* An interrupted read needs no retry: the renewal of the session brings another. */
static void read_epoch(void *context)
{
    Broker *broker = context;
    g_auto(Arena) arena = {0};
    ZkNode node;
    ZkStatus status =
        zk_get(zk_watching(zk_of(broker->services.zookeeper), broker->feature_watcher), &arena, ZK_FEATURE, &node);
    if (zk_is_interruption(status))
        return;
    FeatureZnode feature;
    bool has_epoch = status == ZK_OK && znode_decode_feature(node.data, &feature, NULL) && feature.is_enabled;
    broker->features_epoch = has_epoch ? node.stat.version : NO_FEATURES_EPOCH;
}

static void on_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    Broker *broker = context;
    if (kind != ZK_EVENT_EXPIRED)
        scheduler_after(broker->errands, 0, read_epoch, broker);
}

static void begin_watching(void *context)
{
    Broker *broker = context;
    broker->feature_watcher = zk_watcher_new(broker->services.zookeeper, on_event, broker);
    read_epoch(broker);
}

void features_follow(Broker *broker)
{
    broker->features_epoch = NO_FEATURES_EPOCH;
    broker->services.features_epoch = &broker->features_epoch;
    if (broker->config->ibp->feature_znode != IBP_NEVER)
        scheduler_after(broker->errands, 0, begin_watching, broker);
}
