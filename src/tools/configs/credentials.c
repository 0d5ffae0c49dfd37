/* credentials.c - SCRAM credentials in kafka-configs. A password is salted here, and never leaves the command. */
#include <stdio.h>

#include "tools/configs/quotas.h"
#include "tools/java_errors.h"

#define ITERATIONS_PREFIX "iterations="
#define PASSWORD_PREFIX "password="

static bool refuse_form(const ConfigEdit *edit, GError **error)
{
    return fail(
        error, ERROR_CONFIG, CAUSE("Invalid credential property %s", edit->name.data),
        REMEDY("Write %s=[password=...], or %s=[iterations=8192,password=...].", edit->name.data, edit->name.data));
}

bool credentials_read(const ConfigEdit *edit, NewCredential *credential, GError **error)
{
    const char *text = edit->value.data;
    gint64 iterations = -1;
    if (g_str_has_prefix(text, ITERATIONS_PREFIX)) {
        char *end;
        iterations = g_ascii_strtoll(text + strlen(ITERATIONS_PREFIX), &end, 10);
        if (*end != ',')
            return refuse_form(edit, error);
        text = end + 1;
    }
    if (!g_str_has_prefix(text, PASSWORD_PREFIX))
        return refuse_form(edit, error);
    iterations = iterations == -1 ? SCRAM_MIN_ITERATIONS : iterations;
    if (iterations < SCRAM_MIN_ITERATIONS)
        return FAIL_WITH(error, "Iterations %" G_GINT64_FORMAT " is less than the minimum %d required for %s",
                         iterations, SCRAM_MIN_ITERATIONS, edit->name.data);
    if (iterations > SCRAM_MAX_ITERATIONS)
        return FAIL_WITH(error, "Iterations %" G_GINT64_FORMAT " is more than the maximum %d allowed for %s",
                         iterations, SCRAM_MAX_ITERATIONS, edit->name.data);

    *credential =
        (NewCredential){scram_hash_named(edit->name.data), (int32_t)iterations, str_of(text + strlen(PASSWORD_PREFIX))};
    return credential->password.size > 0 || FAIL_WITH(error, "The password for %s is empty.", edit->name.data);
}

static bool add_edit(const ConfigsJob *job, const ConfigEdit *edit, AlterUserScramCredentialsRequest *request,
                     GError **error)
{
    Str user = job->entity.user.text;
    if (edit->config_operation == CONFIG_DELETE) {
        ARRAY_PUSH(&request->deletions, (ScramCredentialDeletion){user, (int8_t)scram_hash_named(edit->name.data)});
        return true;
    }
    NewCredential wanted;
    if (!credentials_read(edit, &wanted, error))
        return false;
    Bytes salt = scram_random(job->arena);
    ARRAY_PUSH(&request->upsertions,
               (ScramCredentialUpsertion){
                   user, (int8_t)wanted.hash, wanted.iterations, salt,
                   scram_salt_password(job->arena, wanted.hash, wanted.password, salt, wanted.iterations)});
    return true;
}

static KafkaError first_error(const void *response)
{
    FOR_EACH (result, ((const AlterUserScramCredentialsResponse *)response)->results)
        if (result->error_code != KAFKA_NONE)
            return result->error_code;
    return KAFKA_NONE;
}

bool credentials_alter(const ConfigsJob *job, AdminClient *admin, GError **error)
{
    AlterUserScramCredentialsRequest request = {0};
    ARENA_ARRAY_RESERVE(job->arena, &request.deletions, job->edits.count);
    ARENA_ARRAY_RESERVE(job->arena, &request.upsertions, job->edits.count);
    FOR_EACH (edit, job->edits)
        if (!add_edit(job, edit, &request, error))
            return false;
    const AlterUserScramCredentialsResponse *response =
        admin_client_call_controller(admin, API_ALTER_USER_SCRAM_CREDENTIALS, &request, first_error, error);
    if (!response)
        return false;
    FOR_EACH (result, response->results)
        if (result->error_code != KAFKA_NONE)
            return FAIL_WITH(error, "%s", java_error_text(job->arena, result->error_code, result->error_message));
    return true;
}

static void show(const ConfigsJob *job, const DescribeUserScramCredentialsResult *result)
{
    g_autoptr(Properties) values = properties_new();
    FOR_EACH (info, result->credential_infos)
        properties_set(values, scram_name(info->mechanism) ?: "UNKNOWN",
                       arena_printf(job->arena, ITERATIONS_PREFIX "%d", info->iterations).data);
    if (job->described) {
        quotas_add_json(job, &(QuotaEntity){.user = entity_name_of(result->user)}, values);
        return;
    }
    printf("SCRAM credential configs for user-principal '%.*s' are ", STR_ARGS(result->user));
    FOR_EACH_PROPERTY (value, values)
        printf("%s%s=%s", value == properties_next(values, NULL) ? "" : ", ", value->name, value->value);
    putchar('\n');
}

bool credentials_describe(const ConfigsJob *job, AdminClient *admin, GError **error)
{
    ScramUserName user = {job->entity.user.text};
    DescribeUserScramCredentialsRequest request = {{&user, job->entity.user.kind == NAME_GIVEN}};
    const DescribeUserScramCredentialsResponse *response =
        admin_client_call(admin, API_DESCRIBE_USER_SCRAM_CREDENTIALS, &request, error);
    if (!response)
        return false;
    if (response->error_code != KAFKA_NONE)
        return FAIL_WITH(error, "%s", java_error_text(job->arena, response->error_code, response->error_message));
    FOR_EACH (result, response->results) {
        if (result->error_code == KAFKA_NONE)
            show(job, result);
        else if (result->error_code != KAFKA_RESOURCE_NOT_FOUND)
            fprintf(job->described ? stderr : stdout,
                    "Error retrieving SCRAM credential configs for user-principal '%.*s': ExecutionException: %s\n",
                    STR_ARGS(result->user), java_error_text(job->arena, result->error_code, result->error_message));
    }
    return true;
}
