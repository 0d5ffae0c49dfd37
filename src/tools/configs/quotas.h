/* quotas.h - what the files of kafka-configs share for users, clients and ips. */
#pragma once

#include "quota/keys.h"
#include "sasl/scram_credential.h"
#include "tools/admin_client.h"
#include "tools/configs/configs.h"

/* Fails unless the entity can have all that the edits name. `way` is the flag that leads to the cluster. */
bool quotas_check_names(const ConfigsJob *job, const char *way, GError **error);

/* "user-principal 'alice', the default client-id". `default_words` come before the type of a default. */
const char *quota_entity_label(Arena *arena, const QuotaEntity *entity, const char *default_words);
/* Adds an entity's quotas or credentials to job->described. */
void quotas_add_json(const ConfigsJob *job, const QuotaEntity *entity, const Properties *values);

/* Whether only a named user is meant, or every user, since nothing else has credentials. */
static inline bool quota_entity_has_credentials(const QuotaEntity *entity)
{
    return entity->user.kind && entity->user.kind != NAME_DEFAULT && !entity->client.kind;
}

typedef struct {
    ScramHash hash;
    int32_t iterations;
    Str password;
} NewCredential;

/* Reads "[iterations=8192,]password=secret". */
bool credentials_read(const ConfigEdit *edit, NewCredential *credential, GError **error);
bool credentials_alter(const ConfigsJob *job, AdminClient *admin, GError **error);
bool credentials_describe(const ConfigsJob *job, AdminClient *admin, GError **error);
