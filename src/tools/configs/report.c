/* report.c - settings as --describe shows them. */
#include <stdio.h>

#include "tools/configs/configs.h"

static const char *source_name(int8_t source)
{
    static const char *const names[] = {
        [SOURCE_TOPIC] = "DYNAMIC_TOPIC_CONFIG",
        [SOURCE_THIS_BROKER] = "DYNAMIC_BROKER_CONFIG",
        [SOURCE_ALL_BROKERS] = "DYNAMIC_DEFAULT_BROKER_CONFIG",
        [SOURCE_FILE] = "STATIC_BROKER_CONFIG",
        [SOURCE_DEFAULT] = "DEFAULT_CONFIG",
        [SOURCE_LOGGER] = "DYNAMIC_BROKER_LOGGER_CONFIG",
    };
    return source >= SOURCE_TOPIC && source <= SOURCE_LOGGER ? names[source] : "UNKNOWN";
}

ConfigSource configs_own_source(const ConfigsJob *job, const char *name)
{
    if (job->type->resource_type == CONFIG_RESOURCE_BROKER)
        return *name ? SOURCE_THIS_BROKER : SOURCE_ALL_BROKERS;
    return job->type->resource_type == CONFIG_RESOURCE_TOPIC ? SOURCE_TOPIC : SOURCE_LOGGER;
}

static void print_setting(Str name, Str value)
{
    Str shown = value.data ? value : STR("null");
    printf("%.*s=%.*s", STR_ARGS(name), STR_ARGS(shown));
}

void configs_print(DescribedConfigArray configs)
{
    FOR_EACH (config, configs) {
        fputs("  ", stdout);
        print_setting(config->name, config->value);
        printf(" sensitive=%s synonyms={", config->is_sensitive ? "true" : "false");
        FOR_EACH (synonym, config->synonyms) {
            printf("%s%s:", synonym == config->synonyms.items ? "" : ", ", source_name(synonym->source));
            print_setting(synonym->name, synonym->value);
        }
        puts("}");
    }
}

static json_t *json_of_setting(Str name, Str value, int8_t source)
{
    return json_pack("{s:o, s:o, s:s}", "name", json_of_text(name), "value", json_of_text(value), "source",
                     source_name(source));
}

void configs_add_json(const ConfigsJob *job, const char *name, DescribedConfigArray configs)
{
    json_t *settings = json_array();
    FOR_EACH (config, configs) {
        json_t *synonyms = json_array();
        FOR_EACH (synonym, config->synonyms)
            json_array_append_new(synonyms, json_of_setting(synonym->name, synonym->value, synonym->source));
        json_t *setting = json_of_setting(config->name, config->value, config->config_source);
        json_object_set_new(setting, "sensitive", json_boolean(config->is_sensitive));
        json_object_set_new(setting, "synonyms", synonyms);
        json_array_append_new(settings, setting);
    }
    json_array_append_new(job->described, json_pack("{s:s, s:o, s:o}", "entity_type", job->type->plural, "entity_name",
                                                    json_of_text(str_of(*name ? name : NULL)), "configs", settings));
}
