/* consumer_group_describe.c - ConsumerGroupDescribe (key 69), v0.
 *
 * The new group protocol needs KRaft. On this refusal, admin clients ask DescribeGroups instead. */
#include "api/handlers.h"

void handle_consumer_group_describe(Request *req, const ConsumerGroupDescribeRequest *in,
                                    ConsumerGroupDescribeResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->groups, in->group_ids.count);
    FOR_EACH (group_id, in->group_ids)
        ARRAY_PUSH(&out->groups, WITH_DEFAULTS(DescribedConsumerGroup, .error_code = KAFKA_UNSUPPORTED_VERSION,
                                               .group_id = *group_id));
}
