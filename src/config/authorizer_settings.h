/* authorizer_settings.h - what the broker's file says about ACLs. None of it can change while the broker runs. */
#pragma once

#include "config/broker_config.h"

typedef struct {
    StrArray super_users;
    bool allows_without_acls;
} AuthorizerSettings;

/* Refuses a class other than Kafka's own, and a value that its authorizer would not start with. Other settings pass. */
G_GNUC_WARN_UNUSED_RESULT
bool authorizer_check_setting(BrokerConfig *config, const char *name, GError **error);

bool authorizer_class_is_ours(const char *name);

/* For a config that has passed that check. */
bool authorizer_is_wanted(const BrokerConfig *config);
AuthorizerSettings authorizer_settings_of(const BrokerConfig *config, Arena *arena);
