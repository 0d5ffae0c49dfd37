#include "migration/old_defaults.h"

#include "config/setting.h"
#include "migration/releases.h"

typedef enum { IF_CERTAIN, IF_POSSIBLE } Caution;

static const struct {
    const char *name;
    const char *changed_in;
    Caution caution;
    const char *old_value;
    const char *old_source; /* a setting whose value it used to take instead */
} changes[] = {
    {"unclean.leader.election.enable", "0.11.0-IV0", IF_CERTAIN, "true"},
    {"group.initial.rebalance.delay.ms", "0.11.0-IV0", IF_CERTAIN, "0"},
    {"log.message.format.version", "0.11.0-IV0", IF_CERTAIN, "0.10.2"},
    {"delete.topic.enable", "1.0-IV0", IF_POSSIBLE, "false"},
    {"offsets.retention.minutes", "2.0-IV0", IF_CERTAIN, "1440"},
    {"group.max.session.timeout.ms", "2.3-IV0", IF_CERTAIN, "300000"},
    {"zookeeper.session.timeout.ms", "2.5-IV0", IF_CERTAIN, "6000"},
    {"replica.lag.time.max.ms", "2.5-IV0", IF_CERTAIN, "10000"},
    {"message.max.bytes", "2.5-IV0", IF_CERTAIN, "1000012"},
    {"producer.id.expiration.ms", "3.4-IV0", IF_POSSIBLE, .old_source = "transactional.id.expiration.ms"},
};

Properties *old_defaults_for(const Lineage *lineage, const Properties *written)
{
    g_auto(Arena) arena = {0};
    Properties *lines = properties_new();
    if (lineage->protocol != ibp_latest() && !properties_find(written, "inter.broker.protocol.version"))
        properties_set(lines, "inter.broker.protocol.version", version_text(&arena, lineage->protocol));

    for (size_t i = 0; lineage->oldest_release && i < G_N_ELEMENTS(changes); i++) {
        const Ibp *release = changes[i].caution == IF_CERTAIN ? lineage->newest_release : lineage->oldest_release;
        if (release >= ibp_parse(changes[i].changed_in) || properties_find(written, changes[i].name))
            continue;
        const char *source = changes[i].old_source;
        properties_set(lines, changes[i].name,
                       source ? properties_get(written, source) ?: setting_find(SCOPE_BROKER, source)->default_text
                              : changes[i].old_value);
    }
    if (lineage->protocol->magic_is_fixed)
        properties_remove(lines, "log.message.format.version");
    return lines;
}
