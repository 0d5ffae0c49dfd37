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

static bool has_effect(const char *flag)
{
    return g_str_has_prefix(flag, "-D" JAAS_FILE_PROPERTY "=") || g_str_has_prefix(flag, "-D" KRB5_FILE_PROPERTY "=") ||
           g_str_has_prefix(flag, "-Dzookeeper.");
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
