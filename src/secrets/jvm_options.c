#include "secrets/jvm_options.h"

#include <pthread.h>

/* In the order in which they reach a JVM, where the last flag wins. */
static const struct {
    const char *name;
    bool may_be_anothers; /* so what else it holds is not worth a word */
} variables[] = {
    {"JAVA_TOOL_OPTIONS", true}, {"JDK_JAVA_OPTIONS", true}, {"KAFKA_HEAP_OPTS"},  {"KAFKA_JVM_PERFORMANCE_OPTS"},
    {"KAFKA_GC_LOG_OPTS"},       {"KAFKA_JMX_OPTS"},         {"KAFKA_LOG4J_OPTS"}, {"KAFKA_OPTS"},
    {"EXTRA_ARGS", true},        {"_JAVA_OPTIONS", true},
};

/* Every name that is given to jvm_property(). */
static const char *const heeded[] = {
    JAAS_FILE_PROPERTY,
    KRB5_FILE_PROPERTY,
    ALLOWED_URLS_PROPERTY,
    TRUST_STORE_PROPERTY,
    (TRUST_STORE_PROPERTY "Password"),
    (TRUST_STORE_PROPERTY "Type"),
    "zookeeper.client.secure",
    "zookeeper.sasl.client",
    "zookeeper.sasl.client.canonicalize.hostname",
    "zookeeper.sasl.client.username",
    "zookeeper.sasl.clientconfig",
    "zookeeper.server.principal",
    "zookeeper.ssl.ciphersuites",
    "zookeeper.ssl.crl",
    "zookeeper.ssl.enabledProtocols",
    "zookeeper.ssl.hostnameVerification",
    "zookeeper.ssl.keyStore.location",
    "zookeeper.ssl.keyStore.password",
    "zookeeper.ssl.keyStore.type",
    "zookeeper.ssl.ocsp",
    "zookeeper.ssl.protocol",
    "zookeeper.ssl.trustStore.location",
    "zookeeper.ssl.trustStore.password",
    "zookeeper.ssl.trustStore.type",
    NULL,
};

static bool has_effect(const char *flag)
{
    g_autofree char *name = g_strndup(flag, strcspn(flag, "="));
    return g_str_has_prefix(name, "-D") && g_strv_contains(heeded, name + strlen("-D"));
}

/* What follows '=' may be a password. */
static void note_ignored(GString *ignored, const char *flag)
{
    g_string_append(ignored, ignored->len ? ", " : "No JVM runs here, so these are ignored: ");
    g_string_append_len(ignored, flag, (gssize)strcspn(flag, "="));
}

void jvm_options_parse(const char *text, Properties *properties, GString *ignored)
{
    /* The scripts split at blanks, and give quotes no meaning. */
    g_auto(GStrv) flags = g_strsplit_set(text, " \t\r\n", -1);
    for (char **flag = flags; *flag; flag++) {
        if (g_str_has_prefix(*flag, "-D"))
            properties_set_pair(properties, *flag + strlen("-D"));
        if (ignored && **flag == '-' && !has_effect(*flag))
            note_ignored(ignored, *flag);
    }
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static Properties *properties;
static GString *ignored;

static void read_environment(void)
{
    properties = properties_new();
    ignored = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        jvm_options_parse(g_getenv(variables[i].name) ?: "", properties, variables[i].may_be_anothers ? NULL : ignored);
    if (*(g_getenv("JMX_PORT") ?: ""))
        note_ignored(ignored, "JMX_PORT");
}

const Properties *jvm_properties(void)
{
    pthread_once(&once, read_environment);
    return properties;
}

const char *jvm_options_ignored(void)
{
    pthread_once(&once, read_environment);
    return ignored->len ? ignored->str : NULL;
}
