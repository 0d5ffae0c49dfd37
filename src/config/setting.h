/* setting.h - a row of the table of settings, and the reading of one value.
 *
 * Threads  Any; the table is constant.
 */
#pragma once

#include "base/arena.h"
#include "protocol/ibp.h"

/* The values are those of DescribeConfigs. */
typedef enum {
    CONFIG_UNKNOWN,
    CONFIG_BOOLEAN,
    CONFIG_STRING,
    CONFIG_INT,
    CONFIG_SHORT,
    CONFIG_LONG,
    CONFIG_DOUBLE,
    CONFIG_LIST,
    CONFIG_CLASS,
    CONFIG_PASSWORD,
} ConfigType;

/* Whether a setting has an effect here, and if not, why. */
typedef enum {
    WORKS,
    NO_REQUEST_QUEUE,
    NOT_TUNABLE,
    NO_METRICS,
    NO_PLUG_INS,
    NO_TIERED_STORAGE,
    NO_KRAFT,
    REMOVED,
} SettingEffect;

/* Rules that neither bounds nor choices express. */
typedef enum { FORM_ANY, FORM_VERSION, FORM_GZIP_LEVEL, FORM_REPLICAS, FORM_HOST_LIMITS } SettingForm;

/* A member of a struct; `size` is 0 for none. */
typedef struct {
    uint16_t offset, size;
} SettingField;

typedef struct {
    const char *name; /* on a broker; NULL if only topics have it */
    ConfigType type;
    const char *default_text; /* or NULL */
    SettingEffect effect;

    bool is_bounded;
    int64_t min, max;
    const char *choices; /* "a, b, c", for the value or for each item of a list */
    SettingForm form;

    bool is_dynamic;          /* Kafka lets ZooKeeper override the file */
    bool is_per_broker;       /* but not from the znode for all brokers */
    bool is_throttle;         /* ZooKeeper may give it too, yet Kafka describes it as read-only and with no default */
    bool is_thread_count;     /* one request may at most halve or double it */
    bool is_unlisted;         /* described only while it is set */
    bool is_foreign;          /* found in people's files, but not in Kafka 3.9's table */
    bool is_unsafe_to_ignore; /* anything but the default stops the start */

    const char *topic_name;    /* the topic setting that this is the default for, or NULL */
    const char *falls_back_to; /* the broker setting that is used while this one is not set */
    int32_t unit_ms;           /* of a fallback that counts in minutes or hours */
    const char *safe_text;     /* replaces a bad value from ZooKeeper, where the next layer could lose records */

    SettingField broker_field, log_field;
    const char *doc; /* only for a setting that works */
} Setting;

typedef struct {
    const Setting *items;
    size_t count;
} SettingTable;

extern const SettingTable all_settings;

typedef enum { SCOPE_BROKER, SCOPE_TOPIC } SettingScope;

/* Each returns NULL if there is none. */
const char *setting_name(const Setting *setting, SettingScope scope);
const Setting *setting_find(SettingScope scope, const char *name);
const Setting *setting_fallback(const Setting *setting);
/* The setting that "listener.name.<listener>.[<mechanism>.]<setting>" gives to one listener. */
const Setting *setting_find_for_listener(const char *name);
/* For a name that is not known: the one that was probably meant. */
const char *setting_suggest(SettingScope scope, const char *name);

/* Completes "... has no effect: ". */
const char *setting_why_unused(const Setting *setting);

/* Whether only the file may give it. */
static inline bool setting_is_read_only(const Setting *setting)
{
    return !setting->is_dynamic && !setting->is_throttle && !setting->is_foreign;
}

/* Why a broker's znode cannot give a value to this name with any effect, or NULL if it can. */
const char *setting_why_not_dynamic(const char *name);

typedef struct {
    const char *text; /* as Kafka spells it; NULL if there is no value */
    int64_t number;   /* of an integer or a boolean */
    double real;      /* of a double */
} SettingValue;

/* NULL text gives no value. On failure, returns what is wrong in Kafka's words, and `value->text` is the part at
 * fault. Results live in the arena. */
const char *setting_parse(Arena *arena, const Setting *setting, SettingScope scope, const char *text,
                          SettingValue *value);

/* For a valid value: a complaint if the oldest broker that the cluster may have does not know it, or NULL. */
const char *setting_why_too_new(Arena *arena, const Setting *setting, SettingValue value, const Ibp *ibp);

/* Sets a member of `object`, if `field` names one. Text is borrowed. */
void setting_store(const Setting *setting, SettingField field, void *object, SettingValue value);

/* As Java prints a finite double: the fewest digits that read back the same, and an exponent outside 0.001 to 10^7. */
const char *setting_spell_double(Arena *arena, double number);

/* Splits at commas and trims each item; empty text has no items. For g_strfreev(). */
char **setting_split_list(const char *text);
