/* jvm_options.h - the flags that Kafka's scripts would hand to a JVM, from KAFKA_OPTS and the variables like it.
 *
 * Threads  Any. The environment is read once, and what is returned lives as long as the process.
 */
#pragma once

#include "base/properties.h"

#define JAAS_FILE_PROPERTY "java.security.auth.login.config"
#define KRB5_FILE_PROPERTY "java.security.krb5.conf"
#define TRUST_STORE_PROPERTY "javax.net.ssl.trustStore"
#define ALLOWED_URLS_PROPERTY "org.apache.kafka.sasl.oauthbearer.allowed.urls"

/* Adds the flags of one variable to `properties`, and names those with no effect in `ignored`, which may be NULL. */
void jvm_options_parse(const char *text, Properties *properties, GString *ignored);

/* Every -Dname=value. Of two with one name, the one that a JVM would use. */
const Properties *jvm_properties(void);

/* NULL if it is not set. */
static inline const char *jvm_property(const char *name)
{
    return properties_get(jvm_properties(), name);
}

/* A sentence that names the flags which mean nothing here, without their values, or NULL if there are none. */
const char *jvm_options_ignored(void);
