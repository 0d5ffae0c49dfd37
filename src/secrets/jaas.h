/* jaas.h - Java's login configuration: the sections of a JAAS file, and the one entry of a sasl.jaas.config.
 *
 *     KafkaServer { org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="secret"; };
 *
 * An error names the line and what was expected there, never what was found, which may be part of a password.
 *
 * Ownership  Results live in the arena.
 * Threads    Any.
 */
#pragma once

#include "base/arena.h"
#include "base/properties.h"

typedef struct {
    const char *module; /* the name of a Java class */
    const Properties *options;
} JaasEntry;

typedef ARRAY_OF(JaasEntry) JaasSection;

/* The value of a sasl.jaas.config, which must be one entry. */
G_GNUC_WARN_UNUSED_RESULT
bool jaas_parse_setting(Arena *arena, const char *text, JaasSection *section, GError **error);

/* One section of a file's text, with no entries if there is none of that name. All of the text must be well formed.
 * `variables` (or NULL) gives the value of each ${name} in an option. */
G_GNUC_WARN_UNUSED_RESULT
bool jaas_parse_file(Arena *arena, Str text, const Properties *variables, const char *name, JaasSection *section,
                     GError **error);

/* The same for the file that -Djava.security.auth.login.config names. If none is named, there are no entries. */
G_GNUC_WARN_UNUSED_RESULT
bool jaas_load(Arena *arena, const char *name, JaasSection *section, GError **error);

/* From the first entry of that module (NULL: of any) that has the option. NULL if none has. */
const char *jaas_option(JaasSection section, const char *module, const char *name);
