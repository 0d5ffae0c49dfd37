/* describe_user_scram_credentials.c - DescribeUserScramCredentials (key 50), v0. It tells no salt and no key. */
#include "api/handlers.h"
#include "api/topic_admin.h"
#include "base/url_encoding.h"
#include "quota/entity.h"
#include "sasl/scram_credential.h"
#include "zk/paths.h"

typedef DescribeUserScramCredentialsResult Result;

static Result result_of_refusal(Str user, Refusal refusal)
{
    return (Result){user, refusal.code, refusal.message};
}

/* `settings` is NULL for a malformed znode. */
static Result describe(Arena *arena, Str user, const Properties *settings)
{
    Refusal malformed = {KAFKA_UNKNOWN_SERVER_ERROR, STR("The user's znode is malformed. Set the password again.")};
    if (!settings)
        return result_of_refusal(user, malformed);
    Result result = {user, .error_message = STR("")};
    ARENA_ARRAY_RESERVE(arena, &result.credential_infos, SCRAM_HASH_LIMIT);
    FOR_EACH_SCRAM_HASH (hash) {
        const char *text = properties_get(settings, scram_name(hash));
        ScramCredential credential;
        if (!text)
            continue;
        if (!scram_credential_parse(arena, text, &credential))
            return result_of_refusal(user, malformed);
        ARRAY_PUSH(&result.credential_infos, (ScramCredentialInfo){(int8_t)hash, credential.iterations});
    }
    return result;
}

static bool has_nothing(const Result *result)
{
    return result->error_code == KAFKA_NONE && result->credential_infos.count == 0;
}

static int compare_users(const void *a, const void *b)
{
    return str_compare(((const Result *)a)->user, ((const Result *)b)->user);
}

static ZkStatus describe_all(Request *req, Zk zk, DescribeUserScramCredentialsResponse *out)
{
    StoredEntities users = {0};
    ZkStatus status = quota_entities_find(zk, req->arena, (QuotaEntity){.user = ANY_NAME}, &users);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, users.count);
    FOR_EACH (user, users) {
        Result result = describe(req->arena, user->entity.user.text, user->config);
        if (user->entity.user.kind == NAME_GIVEN && !has_nothing(&result))
            ARRAY_PUSH(&out->results, result);
    }
    qsort(out->results.items, out->results.count, sizeof(Result), compare_users);
    return status;
}

static ZkStatus describe_one(Request *req, Zk zk, Str user, size_t times_named, Result *result)
{
    Arena *arena = req->arena;
    if (user.size == 0) {
        *result = (Result){user, KAFKA_RESOURCE_NOT_FOUND, STR("Username must not be empty")};
        return ZK_OK;
    }
    if (times_named > 1) {
        *result = result_of_refusal(
            user, REFUSE(arena, KAFKA_DUPLICATE_RESOURCE,
                         "Cannot describe SCRAM credentials for the same user twice in a single request: %.*s",
                         STR_ARGS(user)));
        return ZK_OK;
    }
    Properties *settings = NULL;
    ZkStatus status =
        zk_read_config(zk, arena, (ZkEntity){ZK_ENTITY_USERS, url_encode(arena, user).data}, &settings, &(int32_t){0});
    *result = describe(arena, user, settings);
    if (has_nothing(result))
        *result = result_of_refusal(user, REFUSE(arena, KAFKA_RESOURCE_NOT_FOUND,
                                                 "Attempt to describe a user credential that does not exist: %.*s",
                                                 STR_ARGS(user)));
    return status;
}

static ZkStatus describe_named(Request *req, Zk zk, const DescribeUserScramCredentialsRequest *in,
                               DescribeUserScramCredentialsResponse *out)
{
    NameTally named = name_tally_new(req), answered = name_tally_new(req);
    FOR_EACH (user, in->users)
        name_tally_add(named, &user->name);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, in->users.count);
    ZkStatus status = ZK_OK;
    FOR_EACH (user, in->users)
        if (status == ZK_OK && name_tally_add(answered, &user->name) == 1)
            status = describe_one(req, zk, user->name, name_tally_count(named, &user->name),
                                  ARRAY_PUSH(&out->results, (Result){0}));
    return status;
}

void refuse_describe_user_scram_credentials(Request *req, const DescribeUserScramCredentialsRequest *in,
                                            KafkaError error, DescribeUserScramCredentialsResponse *out)
{
    out->error_code = error;
    ARENA_ARRAY_RESERVE(req->arena, &out->results, in->users.count);
    FOR_EACH (user, in->users)
        ARRAY_PUSH(&out->results, (Result){STR(""), error});
}

void handle_describe_user_scram_credentials(Request *req, const DescribeUserScramCredentialsRequest *in,
                                            DescribeUserScramCredentialsResponse *out)
{
    Zk zk = zk_within(zk_of(req->services->zookeeper), req->services->config->request_timeout_ms);
    Refusal refusal =
        refusal_from_zk(req->arena, in->users.count ? describe_named(req, zk, in, out) : describe_all(req, zk, out));
    out->error_code = refusal.code;
    out->error_message = refusal.code ? refusal.message : STR("");
    if (refusal.code)
        out->results.count = 0;
}
