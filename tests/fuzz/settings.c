/* settings.c - properties files, the settings of brokers and topics, and the small languages inside their values. */
#include "base/url_encoding.h"
#include "base/uuid.h"
#include "config/authorizer_settings.h"
#include "config/connection_limits.h"
#include "config/describe.h"
#include "config/topic_config.h"
#include "fuzz.h"
#include "replica/throttled.h"
#include "sasl/kerberos_names.h"
#include "secrets/jaas.h"
#include "secrets/jvm_options.h"
#include "tls/principal_rules.h"
#include "zk/address.h"

static void expect_same_properties(const Properties *found, const Properties *expected)
{
    INVARIANT(found && properties_count(found) == properties_count(expected));
    FOR_EACH_PROPERTY (property, expected)
        INVARIANT(g_strcmp0(properties_get(found, property->name), property->value) == 0);
}

static void append_escaped(GString *text, const char *plain, char ending)
{
    glong length;
    g_autofree gunichar2 *units = g_utf8_to_utf16(plain, -1, NULL, &length, NULL);
    INVARIANT(units);
    for (glong i = 0; i < length; i++)
        g_string_append_printf(text, "\\u%04x", units[i]);
    g_string_append_c(text, ending);
}

static void properties_file(Arena *arena, Bytes input)
{
    const Properties *properties = take_properties(arena, &input);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_PROPERTY (property, properties) {
        append_escaped(text, property->name, '=');
        append_escaped(text, property->value, '\n');
    }
    g_autoptr(Properties) again = properties_parse((Str){text->str, text->len}, NULL);
    expect_same_properties(again, properties);
}

/* The file, the znode of this broker, that of all brokers, and a topic's. Only the first can be refused. */
static void broker_layers(Arena *arena, Bytes input)
{
    Properties *written = take_properties(arena, &input);
    if (!properties_find(written, "zookeeper.connect"))
        properties_set(written, "zookeeper.connect", "localhost");
    g_autoptr(BrokerConfig) config = NULL;
    if (!SUCCEEDS(config = broker_config_new("server.properties", written, error)))
        return;
    if (authorizer_is_wanted(config))
        authorizer_settings_of(config, arena);

    g_autoptr(DynamicConfig) dynamic = dynamic_config_new(config);
    dynamic_config_set(dynamic, DYNAMIC_THIS_BROKER, take_properties(arena, &input));
    dynamic_config_set(dynamic, DYNAMIC_ALL_BROKERS, take_properties(arena, &input));
    g_auto(Arena) answer = {0};
    const BrokerConfig *current = dynamic_config_current(dynamic, &answer);
    INVARIANT(current->log_dirs.count > 0 && current->listeners.count > 0);
    config_describe_broker(&answer, dynamic);

    const Properties *overrides = take_properties(arena, &input);
    SUCCEEDS(topic_config_validate(dynamic, overrides, error));
    LogConfig resolved = topic_config_resolve(dynamic, "orders", overrides);
    INVARIANT(resolved.segment_bytes > 0 && resolved.min_insync_replicas > 0);
    config_describe_topic(&answer, dynamic, overrides);
}

/* A value must read the same in the spelling in which it is described. */
static void one_setting(Arena *arena, Bytes input)
{
    size_t row = (size_t)take_byte(&input) << 8;
    const Setting *setting = &all_settings.items[(row | take_byte(&input)) % all_settings.count];
    SettingScope scope = setting->name ? SCOPE_BROKER : SCOPE_TOPIC;
    SettingValue value, again;
    if (setting_parse(arena, setting, scope, take_text(arena, &input), &value))
        return;
    INVARIANT(!setting_parse(arena, setting, scope, value.text, &again));
    INVARIANT(g_strcmp0(value.text, again.text) == 0 && value.number == again.number);
}

static void expect_jaas_round_trip(Arena *arena, const JaasEntry *entry)
{
    g_autoptr(GString) text = g_string_new("Module required");
    FOR_EACH_PROPERTY (option, entry->options) {
        g_autofree char *name = g_strescape(option->name, NULL), *value = g_strescape(option->value, NULL);
        if (!g_str_is_ascii(option->name) || !g_str_is_ascii(option->value))
            return;
        g_string_append_printf(text, " \"%s\"=\"%s\"", name, value);
    }
    JaasSection again;
    INVARIANT(jaas_parse_setting(arena, g_string_append_c(text, ';')->str, &again, NULL));
    expect_same_properties(again.items[0].options, entry->options);
}

static void jaas_setting(Arena *arena, Bytes input)
{
    JaasSection section = {0};
    if (!SUCCEEDS(jaas_parse_setting(arena, take_text(arena, &input), &section, error)))
        return;
    INVARIANT(section.count == 1);
    expect_jaas_round_trip(arena, section.items);
}

/* The file, and the flags that give its variables. */
static void jaas_file(Arena *arena, Bytes input)
{
    Str text = take_str(arena, &input);
    g_autoptr(Properties) variables = properties_new();
    g_autoptr(GString) ignored = g_string_new(NULL);
    jvm_options_parse(take_text(arena, &input), variables, ignored);
    INVARIANT(!strchr(ignored->str, '='));

    JaasSection section = {0};
    if (SUCCEEDS(jaas_parse_file(arena, text, variables, "KafkaServer", &section, error)))
        FOR_EACH (entry, section)
            expect_jaas_round_trip(arena, entry);
}

static void certificate_rules(Arena *arena, Bytes input)
{
    g_autoptr(PrincipalRules) rules = NULL;
    if (!SUCCEEDS(rules = principal_rules_parse(take_text(arena, &input), error)))
        return;
    g_autofree char *name = g_utf8_make_valid(take_text(arena, &input), -1);
    g_autofree char *user = principal_rules_apply(rules, name);
    INVARIANT(!user || g_utf8_validate(user, -1, NULL));
}

static void kerberos_rules(Arena *arena, Bytes input)
{
    const KerberosRules *rules;
    const char *user;
    if (SUCCEEDS(rules = kerberos_rules_parse(arena, take_text(arena, &input), "EXAMPLE.COM", error)) &&
        SUCCEEDS(user = kerberos_rules_apply(rules, arena, take_text(arena, &input), error)))
        INVARIANT(*user && !strpbrk(user, "/@"));
}

static void addresses(Arena *arena, Bytes input)
{
    const char *text = take_text(arena, &input);
    Endpoint endpoint, again;
    if (endpoint_parse(arena, text, &endpoint)) {
        INVARIANT(endpoint_parse(arena, endpoint_format(arena, &endpoint), &again));
        INVARIANT(g_str_equal(endpoint.host, again.host) && endpoint.port == again.port);
    }
    ZkAddress address = {0};
    if (SUCCEEDS(zk_address_parse(arena, text, &address, error)))
        INVARIANT(address.servers.count > 0 && !g_str_has_suffix(address.chroot, "/"));
    host_limits_parse(arena, text, &(HostLimits){0});
}

static void names(Arena *arena, Bytes input)
{
    Str raw = take_str(arena, &input), decoded;
    INVARIANT(url_decode(arena, url_encode(arena, raw), &decoded) && str_equal(decoded, raw));
    INVARIANT(!url_decode(arena, raw, &decoded) || decoded.size <= raw.size);

    const char *text = arena_cstr(arena, raw);
    Uuid id, again;
    if (uuid_parse(text, &id))
        INVARIANT(uuid_parse(uuid_format(id).text, &again) && uuid_equal(id, again));
    const Ibp *ibp = ibp_parse(text);
    INVARIANT(!ibp || ibp_parse(ibp->name) == ibp);
    throttled_partitions_parse(arena, text, 1);
}

Parser *const setting_parsers[] = {
    properties_file,   broker_layers,  one_setting, jaas_setting, jaas_file,
    certificate_rules, kerberos_rules, addresses,   names,        NULL,
};
