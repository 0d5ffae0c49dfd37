#include "migration/releases.h"

enum { KEY_SASL_HANDSHAKE = 17 };

/* For each release, a version of a request that it was the first to offer. */
static const struct {
    const char *release;
    int16_t api_key, version;
} novelties[] = {
    {"0.10.2", API_UPDATE_METADATA, 3},
    {"0.11.0", API_FETCH, 5},
    {"1.0", API_FETCH, 6},
    {"1.1", API_FETCH, 7},
    {"2.0", API_FETCH, 8},
    {"2.1", API_FETCH, 10},
    {"2.2", API_LIST_OFFSETS, 5},
    {"2.3", API_FETCH, 11},
    {"2.4", API_PRODUCE, 8},
    {"2.5", API_JOIN_GROUP, 7},
    {"2.6", API_STOP_REPLICA, 3},
    {"2.7", API_FETCH, 12},
    {"2.8", API_PRODUCE, 9},
    {"3.0", API_LIST_OFFSETS, 7},
    {"3.1", API_FETCH, 13},
    {"3.2", API_JOIN_GROUP, 9},
    {"3.3", API_DESCRIBE_LOG_DIRS, 4},
    {"3.4", API_LEADER_AND_ISR, 7},
    {"3.5", API_FETCH, 15},
    {"3.6", API_ADD_PARTITIONS_TO_TXN, 4},
    {"3.7", API_FETCH, 16},
    {"3.8", API_PRODUCE, 11},
    {"3.9", API_FETCH, 17},
};

static bool offers(const ApiVersionsResponse *answer, int16_t api_key, int16_t version)
{
    FOR_EACH (range, answer->api_keys)
        if (range->api_key == api_key)
            return range->max_version >= version;
    return false;
}

const Ibp *release_that_answers(const ApiVersionsResponse *answer)
{
    for (size_t i = G_N_ELEMENTS(novelties); i-- > 0;)
        if (offers(answer, novelties[i].api_key, novelties[i].version))
            return ibp_parse(novelties[i].release);
    return NULL;
}

bool release_is_kafka(const ApiVersionsResponse *answer)
{
    return offers(answer, KEY_SASL_HANDSHAKE, 0);
}

const char *version_text(Arena *arena, const Ibp *version)
{
    const char *release = arena_cstr(arena, (Str){version->name, strcspn(version->name, "-")});
    return ibp_parse(release) == version ? release : version->name;
}

const char *release_range_text(Arena *arena, const Ibp *oldest, const Ibp *newest)
{
    const char *first = version_text(arena, oldest);
    return oldest == newest ? first : arena_printf(arena, "%s to %s", first, version_text(arena, newest)).data;
}
