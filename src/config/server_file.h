/* server_file.h - reads settings from a BrokerConfig that is being built, and says where a bad one was written. */
#pragma once

#include "base/error.h"
#include "config/broker_config.h"
#include "config/setting.h"

/* Checks each written setting by itself, and logs those that are unknown or have no effect. */
bool server_file_check(BrokerConfig *config, GError **error);
bool server_file_check_setting(BrokerConfig *config, const Setting *setting, const char *text, GError **error);

/* The written value or the default, once the file has been checked. It lives as long as the config. */
SettingValue server_file_value(BrokerConfig *config, const char *name);

static inline bool server_file_has(const BrokerConfig *config, const char *name)
{
    return properties_find(config->written, name) != NULL;
}

/* Puts the file, line, name and value of the setting before the error's message. Returns false. */
bool server_file_blame(const BrokerConfig *config, const char *name, GError **error);
/* Like fail(), and blames the setting. */
bool server_file_refuse(const BrokerConfig *config, const char *name, GError **error, char *cause, char *remedy);
void server_file_note_unused(const BrokerConfig *config, const char *name, const char *reason);
