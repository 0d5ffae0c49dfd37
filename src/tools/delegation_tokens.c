/* delegation_tokens.c - kafka-delegation-tokens. */
#include "sasl/scram_credential.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/java_errors.h"
#include "zk/tokens.h"

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    {"command-config", "file", "Client settings. They must log in, by SASL or with a certificate."},
    {"create", NULL, "Issue a token."},
    {"renew", NULL, "Put off a token's expiry."},
    {"expire", NULL, "End a token, now or after a while."},
    {"describe", NULL, "List the tokens that you may see."},
    {"owner-principal", "User:name", "Whom to issue the token to, or whose tokens to list.", .may_repeat = true},
    {"renewer-principal", "User:name", "Who may renew and expire it, besides its owner.", .may_repeat = true},
    {"max-life-time-period", "ms", "How long renewals may keep it alive, or -1 for the broker's limit."},
    {"renew-time-period", "ms", "How long from now it is to last, or -1 for the broker's default."},
    {"expiry-time-period", "ms", "How long from now it is to last, or -1 to delete it at once."},
    {"hmac", "base64", "The token's secret. With -, it is read from standard input, and no process listing shows it."},
    {0},
};

typedef struct {
    Arena *arena;
    AdminClient *admin;
    TokenPrincipalArray owners, renewers;
    int64_t period_ms;
    Bytes hmac;
    const char *shown_hmac;
} Job;

static const char *date_text(Arena *arena, int64_t time_ms)
{
    struct tm local;
    char text[32] = "";
    if (localtime_r(&(time_t){time_ms / 1000}, &local))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M", &local);
    return arena_cstr(arena, str_of(text));
}

static const char *list_text(Arena *arena, TokenPrincipalArray principals)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (principal, principals)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", token_principal_format(arena, *principal).data);
    return arena_printf(arena, "[%s]", text->str).data;
}

#define ROW "\n%-15s %-30s %-15s %-15s %-25s %-15s %-15s %-15s\n"

static void print_tokens(Arena *arena, DescribedDelegationTokenArray tokens)
{
    printf(ROW, "TOKENID", "HMAC", "OWNER", "REQUESTER", "RENEWERS", "ISSUEDATE", "EXPIRYDATE", "MAXDATE");
    FOR_EACH (token, tokens) {
        TokenPrincipal owner = {token->principal_type, token->principal_name};
        TokenPrincipal requester = {token->token_requester_principal_type, token->token_requester_principal_name};
        printf(ROW, arena_cstr(arena, token->token_id), scram_to_base64(arena, token->hmac),
               token_principal_format(arena, owner).data,
               token_principal_format(arena, requester.principal_type.size ? requester : owner).data,
               list_text(arena, token->renewers), date_text(arena, token->issue_timestamp),
               date_text(arena, token->expiry_timestamp), date_text(arena, token->max_timestamp));
    }
}

static const char *remedy_for(int code)
{
    switch (code) {
    case KAFKA_DELEGATION_TOKEN_AUTH_DISABLED:
        return " Set delegation.token.secret.key on every broker.";
    case KAFKA_DELEGATION_TOKEN_REQUEST_NOT_ALLOWED:
        return " Log in by SASL or with a certificate, and not with a token.";
    default:
        return "";
    }
}

static bool check_answer(const Job *job, int code, GError **error)
{
    return !code || FAIL_WITH(error, "%s%s", java_error_text(job->arena, code, (Str){0}), remedy_for(code));
}

/* An older version has no place for the owner, and would issue a token to the caller instead. */
static bool check_owner_can_be_sent(const Job *job, GError **error)
{
    enum { VERSION_WITH_OWNER = 3 };
    const ApiVersionsResponse *offer = admin_client_call(
        job->admin, API_API_VERSIONS,
        &(ApiVersionsRequest){.client_software_name = STR("odradek"), .client_software_version = STR("1")}, error);
    if (!offer)
        return false;
    FOR_EACH (api, offer->api_keys)
        if (api->api_key == API_CREATE_DELEGATION_TOKEN && api->max_version >= VERSION_WITH_OWNER)
            return true;
    return fail(error, ERROR_CONFIG, CAUSE("This broker cannot issue a token for another user"),
                REMEDY("That needs Kafka 3.3 or later."));
}

static bool create(const Job *job, GError **error)
{
    printf("Calling create token operation with renewers :%s , max-life-time-period :%" G_GINT64_FORMAT "\n",
           list_text(job->arena, job->renewers), job->period_ms);
    TokenPrincipal owner = job->owners.count ? job->owners.items[0] : (TokenPrincipal){0};
    if (job->owners.count && !check_owner_can_be_sent(job, error))
        return false;
    CreateDelegationTokenRequest request = {owner.principal_type, owner.principal_name, job->renewers, job->period_ms};
    const CreateDelegationTokenResponse *made =
        admin_client_call(job->admin, API_CREATE_DELEGATION_TOKEN, &request, error);
    if (!made || !check_answer(job, made->error_code, error))
        return false;

    printf("Created delegation token with tokenId : %.*s\n", STR_ARGS(made->token_id));
    DescribedDelegationToken token = {
        .principal_type = made->principal_type,
        .principal_name = made->principal_name,
        .token_requester_principal_type = made->token_requester_principal_type,
        .token_requester_principal_name = made->token_requester_principal_name,
        .issue_timestamp = made->issue_timestamp_ms,
        .expiry_timestamp = made->expiry_timestamp_ms,
        .max_timestamp = made->max_timestamp_ms,
        .token_id = made->token_id,
        .hmac = made->hmac,
        .renewers = job->renewers,
    };
    print_tokens(job->arena, (DescribedDelegationTokenArray){&token, 1});
    return true;
}

static void announce_change(const Job *job, const char *verb)
{
    printf("Calling %s token operation with hmac :%s , %s-time-period :%" G_GINT64_FORMAT "\n", verb, job->shown_hmac,
           verb, job->period_ms);
}

static bool report_change(const Job *job, const char *verb, int code, int64_t expiry_ms, GError **error)
{
    if (!check_answer(job, code, error))
        return false;
    printf("Completed %s operation. New expiry date : %s\n", verb, date_text(job->arena, expiry_ms));
    return true;
}

static bool renew(const Job *job, GError **error)
{
    announce_change(job, "renew");
    const RenewDelegationTokenResponse *answer = admin_client_call(
        job->admin, API_RENEW_DELEGATION_TOKEN, &(RenewDelegationTokenRequest){job->hmac, job->period_ms}, error);
    return answer && report_change(job, "renew", answer->error_code, answer->expiry_timestamp_ms, error);
}

static bool expire(const Job *job, GError **error)
{
    announce_change(job, "expire");
    const ExpireDelegationTokenResponse *answer = admin_client_call(
        job->admin, API_EXPIRE_DELEGATION_TOKEN, &(ExpireDelegationTokenRequest){job->hmac, job->period_ms}, error);
    return answer && report_change(job, "expire", answer->error_code, answer->expiry_timestamp_ms, error);
}

static bool describe(const Job *job, GError **error)
{
    DescribeDelegationTokenRequest request = {job->owners};
    request.owners.is_null = job->owners.count == 0;
    if (request.owners.is_null)
        puts("Calling describe token operation for current user.");
    else
        printf("Calling describe token operation for owners: %s\n", list_text(job->arena, job->owners));

    const DescribeDelegationTokenResponse *answer =
        admin_client_call(job->admin, API_DESCRIBE_DELEGATION_TOKEN, &request, error);
    if (!answer || !check_answer(job, answer->error_code, error))
        return false;
    printf("Total number of tokens : %zu", answer->tokens.count);
    print_tokens(job->arena, answer->tokens);
    return true;
}

typedef struct {
    const char *flag;
    bool (*run)(const Job *job, GError **error);
    const char *period_flag; /* or NULL */
    bool needs_hmac;
} Action;

static const Action actions[] = {
    {"create", create, "max-life-time-period"},
    {"renew", renew, "renew-time-period", .needs_hmac = true},
    {"expire", expire, "expiry-time-period", .needs_hmac = true},
    {"describe", describe},
};

static const Action *choose_action(const Options *options, GError **error)
{
    int chosen = options_find_only(options, actions, G_N_ELEMENTS(actions), sizeof *actions);
    if (chosen >= 0)
        return &actions[chosen];
    (void)FAIL_WITH(error, "Command must include exactly one action: --create, --renew, --expire or --describe");
    return NULL;
}

static bool check_flags(const Options *options, const Action *action, GError **error)
{
    for (const Action *other = actions; other < actions + G_N_ELEMENTS(actions); other++)
        if (other != action && other->period_flag &&
            !options_forbid_together(options, action->flag, other->period_flag, error))
            return false;
    return options_require(options, "bootstrap-server", error) && options_require(options, "command-config", error) &&
           (!action->period_flag || options_require(options, action->period_flag, error)) &&
           (action->run == create || options_forbid_together(options, action->flag, "renewer-principal", error)) &&
           (action->needs_hmac ? options_require(options, "hmac", error) &&
                                     options_forbid_together(options, action->flag, "owner-principal", error)
                               : options_forbid_together(options, action->flag, "hmac", error));
}

static bool read_principals(Arena *arena, const Options *options, const char *flag, TokenPrincipalArray *principals,
                            GError **error)
{
    const char *const *values = options_all(options, flag);
    ARENA_ARRAY_INIT(arena, principals, g_strv_length((char **)values));
    for (size_t i = 0; values[i]; i++) {
        Str text = str_of(g_strstrip(arena_cstr(arena, str_of(values[i]))));
        if (!token_principal_parse(text, &principals->items[i]) || principals->items[i].principal_name.size == 0)
            return fail(error, ERROR_CONFIG, CAUSE("--%s is \"%s\", which is not a principal", flag, values[i]),
                        REMEDY("Write it as User:alice."));
    }
    return true;
}

static bool read_hmac(const char *given, Job *job, GError **error)
{
    char line[256] = "";
    if (!g_str_equal(given, "-"))
        g_strlcpy(line, given, sizeof line);
    else if (!fgets(line, sizeof line, stdin))
        line[0] = '\0';
    job->shown_hmac = given;
    return (*g_strstrip(line) && scram_from_base64(job->arena, line, &job->hmac)) ||
           fail(error, ERROR_CONFIG, CAUSE("The HMAC is empty or is not base64"),
                REMEDY("Give all of it, as --describe prints it."));
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    Job job = {&arena};
    const Action *action = choose_action(options, error);
    if (!action || !check_flags(options, action, error) ||
        !read_principals(&arena, options, "owner-principal", &job.owners, error) ||
        !read_principals(&arena, options, "renewer-principal", &job.renewers, error) ||
        (action->period_flag &&
         !options_get_number(options, action->period_flag, INT64_MIN, INT64_MAX, &job.period_ms, error)) ||
        (action->needs_hmac && !read_hmac(options_get(options, "hmac"), &job, error)))
        return false;
    if (action->run == create && job.owners.count > 1)
        return fail(error, ERROR_CONFIG, CAUSE("A token has one owner"), REMEDY("Give --owner-principal once."));

    g_autoptr(AdminClient) admin = job.admin = connect_to_brokers(options, error);
    return admin && action->run(&job, error);
}

const Command delegation_tokens_command = {
    "delegation-tokens",
    "Issue, renew, expire and list delegation tokens.",
    option_table,
    run,
    .examples =
        "--bootstrap-server localhost:9093 --command-config alice.properties --create --max-life-time-period -1\n"
        "--bootstrap-server localhost:9093 --command-config alice.properties --describe",
};
