/* configs.h - what the files of kafka-configs share. */
#pragma once

#include "base/error.h"
#include "base/properties.h"
#include "config/describe.h"
#include "protocol/config_resource.h"
#include "protocol/messages.h"
#include "quota/entity.h"
#include "tools/json_output.h"
#include "tools/options.h"

typedef struct {
    const char *plural; /* as --entity-type and ZooKeeper have it */
    const char *singular;
    ConfigResourceType resource_type;
    const char *quota_type; /* for users, clients and ips instead, as the requests about quotas have it */
} EntityType;

/* The command line, checked. */
typedef struct {
    Arena *arena;
    const Options *options;
    const EntityType *type;
    const char *name;      /* empty for the default entity; NULL for every entity of the type */
    QuotaEntity entity;    /* for users, clients and ips. Of a user's client, `type` and `name` are the first given */
    ConfigEditArray edits; /* for --alter: what is set, and then what is deleted */
    json_t *described;     /* with --json, the array that collects the entities; otherwise NULL */
} ConfigsJob;

/* Sets the type, the name and the entity from the options. */
bool configs_read_entity(ConfigsJob *job, GError **error);

bool configs_with_broker(const ConfigsJob *job, GError **error);
bool configs_with_zookeeper(const ConfigsJob *job, GError **error);
/* For users, clients and ips. */
bool quotas_with_broker(const ConfigsJob *job, GError **error);
bool quotas_with_zookeeper(const ConfigsJob *job, Zk zk, GError **error);

/* Reads --add-config, --add-config-file and --delete-config. */
bool configs_read_edits(Arena *arena, const Options *options, ConfigEditArray *edits, GError **error);
/* NULL if no edit has that name. */
const ConfigEdit *configs_find_edit(ConfigEditArray edits, const char *name);
/* Fails if an edit deletes what is not in `present`, or names anything that is not, in the case of loggers. */
bool configs_check_names(const ConfigsJob *job, const Properties *present, GError **error);

/* The source of the values that are set for the entity itself. */
ConfigSource configs_own_source(const ConfigsJob *job, const char *name);
/* Each takes the settings of one entity. */
void configs_print(DescribedConfigArray configs);
void configs_add_json(const ConfigsJob *job, const char *name, DescribedConfigArray configs);
