#include "sasl/kerberos_names.h"

#include <stdlib.h>

#include "base/error.h"
#include "config/setting.h"
#include "secrets/java_regex.h"

#define RULE_SYNTAX                                                            \
    "\\ARULE:\\[(?<count>[0-9]{1,9}):(?<format>[^]]*)](?<filter>\\([^)]*\\))?" \
    "(?<edit>s/(?<from>[^/]*)/(?<to>[^/]*)/(?<all>g)?)?/?(?<case>[LU])?\\z"

/* A principal's realm is part 0. Its service and host, or its user and instance, are 1 and 2. */
enum { MOST_COMPONENTS = 2 };

typedef struct {
    const char *text;
    bool is_default;
    size_t component_count;
    const char *format;
    GRegex *filter, *from; /* or NULL */
    const char *to;
    bool replaces_all;
    char letter_case; /* 'L', 'U' or 0 */
} Rule;

struct KerberosRules {
    const char *default_realm;
    ARRAY_OF(Rule) rules;
};

/* Replaces each $n with that part. NULL if there is no such part. */
static char *expand(const char *format, const char *const *parts, size_t component_count)
{
    g_autoptr(GString) result = g_string_new(NULL);
    for (const char *at = format; *at;) {
        if (*at != '$') {
            g_string_append_c(result, *at++);
            continue;
        }
        char *end;
        size_t index = strtoul(at + 1, &end, 10);
        if (!g_ascii_isdigit(at[1]) || index > component_count)
            return NULL;
        g_string_append(result, parts ? parts[index] : "");
        at = end;
    }
    return g_string_free(g_steal_pointer(&result), false);
}

static char *field(Arena *arena, const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return arena_cstr(arena, str_of(text ?: ""));
}

static bool compile(Arena *arena, const char *pattern, bool is_whole, GRegex **regex, GError **error)
{
    *regex = java_regex_new(pattern, is_whole, error);
    if (*regex)
        arena_defer(arena, (GDestroyNotify)g_regex_unref, *regex);
    return *regex != NULL;
}

/* Left as it is, such a reference would give one name to everybody. */
static bool check_groups(const Rule *rule, GError **error)
{
    for (const char *at = rule->to; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '$' && at[1] != '{' &&
                 (!g_ascii_isdigit(at[1]) || at[1] - '0' > g_regex_get_capture_count(rule->from)))
            return fail(error, ERROR_CONFIG, CAUSE("\"%s\" refers to a group that its pattern lacks", rule->text),
                        NO_REMEDY);
    }
    return true;
}

static bool parse_rule(Arena *arena, const char *text, Rule *rule, GError **error)
{
    *rule = (Rule){arena_cstr(arena, str_of(text)), g_str_equal(text, "DEFAULT")};
    if (rule->is_default)
        return true;

    g_autoptr(GRegex) syntax = g_regex_new(RULE_SYNTAX, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(syntax, text, 0, &match))
        return fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a rule", text),
                    REMEDY("Write DEFAULT or RULE:[n:format](pattern)s/from/to/, with commas between rules only."));
    rule->component_count = strtoul(field(arena, match, "count"), NULL, 10);
    rule->format = field(arena, match, "format");
    rule->to = field(arena, match, "to");
    rule->replaces_all = *field(arena, match, "all");
    rule->letter_case = *field(arena, match, "case");

    g_autofree char *trial = expand(rule->format, NULL, rule->component_count);
    if (!trial)
        return fail(error, ERROR_CONFIG, CAUSE("\"%s\" refers to a part that such a principal lacks", text),
                    REMEDY("Use $0 for the realm, and $1 to $%zu.", rule->component_count));
    const char *filter = field(arena, match, "filter");
    return (!*filter || compile(arena, filter, true, &rule->filter, error)) &&
           (!*field(arena, match, "edit") ||
            (compile(arena, field(arena, match, "from"), false, &rule->from, error) && check_groups(rule, error)));
}

KerberosRules *kerberos_rules_parse(Arena *arena, const char *text, const char *default_realm, GError **error)
{
    KerberosRules *parsed = ARENA_NEW(arena, KerberosRules);
    parsed->default_realm = default_realm;
    g_auto(GStrv) items = setting_split_list(text);
    ARENA_ARRAY_INIT(arena, &parsed->rules, g_strv_length(items));
    for (size_t i = 0; items[i]; i++)
        if (!parse_rule(arena, items[i], &parsed->rules.items[i], error))
            return NULL;
    return parsed;
}

/* NULL if the rule does not fit. */
static char *apply_rule(const Rule *rule, const char *default_realm, const char *const *parts, size_t component_count)
{
    if (rule->is_default)
        return g_strcmp0(parts[0], default_realm) == 0 ? g_strdup(parts[1]) : NULL;
    if (rule->component_count != component_count)
        return NULL;
    g_autofree char *base = expand(rule->format, parts, component_count);
    if (rule->filter && !g_regex_match(rule->filter, base, 0, NULL))
        return NULL;
    g_autofree char *name =
        rule->from ? java_regex_replace(rule->from, base, rule->to, rule->replaces_all) : g_strdup(base);
    if (!name || !rule->letter_case)
        return g_steal_pointer(&name);
    return rule->letter_case == 'L' ? g_utf8_strdown(name, -1) : g_utf8_strup(name, -1);
}

/* Returns how many components there are, or 0 for a principal that rules cannot describe. */
static size_t split_principal(Arena *arena, const char *principal, const char *parts[static MOST_COMPONENTS + 1])
{
    char *name = arena_cstr(arena, str_of(principal));
    char *realm = strchr(name, '@');
    /* A backslash quotes a separator, or stands for a control character. */
    if (!realm || strpbrk(realm + 1, "/@") || strchr(name, '\\') || !g_utf8_validate(name, -1, NULL))
        return 0;
    *realm = '\0';
    parts[0] = realm + 1;
    size_t count = 0;
    while (name && count < MOST_COMPONENTS)
        parts[++count] = strsep(&name, "/");
    return name ? 0 : count;
}

const char *kerberos_rules_apply(const KerberosRules *rules, Arena *arena, const char *principal, GError **error)
{
    const char *parts[MOST_COMPONENTS + 1] = {"", "", ""};
    size_t component_count = split_principal(arena, principal, parts);
    FOR_EACH (rule, rules->rules) {
        g_autofree char *name = component_count ? apply_rule(rule, rules->default_realm, parts, component_count) : NULL;
        if (!name)
            continue;
        if (*name && !strpbrk(name, "/@"))
            return arena_cstr(arena, str_of(name));
        fail(error, ERROR_CONFIG,
             CAUSE("The rule %s makes \"%s\" of %s, which is not a simple name", rule->text, name, principal),
             NO_REMEDY);
        return NULL;
    }
    fail(error, ERROR_CONFIG, CAUSE("No rule in sasl.kerberos.principal.to.local.rules fits %s", principal), NO_REMEDY);
    return NULL;
}
