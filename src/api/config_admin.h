/* config_admin.h - what AlterConfigs and IncrementalAlterConfigs share. */
#pragma once

#include "api/access.h"
#include "cluster/refusal.h"

typedef enum { REPLACE_CONFIGS, EDIT_CONFIGS } AlterMode;

/* A topic's settings are its own, and any others are the cluster's. */
KafkaError request_check_configs(const Request *req, AclOperation operation, int8_t resource_type, Str name);

/* Each resource succeeds or fails by itself. This broker has applied the changes by the time it returns. */
AlterConfigsResultArray request_alter_configs(Request *req, EditedResourceArray resources, AlterMode mode,
                                              bool validate_only);

/* Sets or removes the levels of loggers: all of them, or none. */
Refusal request_alter_loggers(Request *req, ConfigEditArray edits, bool validate_only);
