#include "tls/principal_rules.h"

#include "base/error.h"
#include "secrets/java_regex.h"

typedef struct {
    GRegex *whole, *anywhere; /* NULL for DEFAULT. The first chooses the rule, and the second replaces */
    char *replacement;
    char letter_case; /* 'L', 'U' or 0 */
} Rule;

struct PrincipalRules {
    GArray *rules;
};

static void clear_rule(void *object)
{
    Rule *rule = object;
    g_clear_pointer(&rule->whole, g_regex_unref);
    g_clear_pointer(&rule->anywhere, g_regex_unref);
    g_free(rule->replacement);
}

/* Up to the next slash that no backslash quotes, and moves past that. NULL if there is none. */
static char *take_field(const char **at)
{
    const char *start = *at, *end = start;
    while (*end && *end != '/')
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return NULL;
    *at = end + 1;
    return g_strndup(start, end - start);
}

static bool take_word(const char **at, const char *word)
{
    bool is_there = g_str_has_prefix(*at, word);
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool refuse_rule(const char *start, GError **error)
{
    return fail(error, ERROR_CONFIG, CAUSE("a rule is not valid, at \"%s\"", start),
                REMEDY("Write DEFAULT, or RULE:pattern/replacement/ with L, U or nothing at the end."));
}

static bool take_rule(const char **at, Rule *rule, GError **error)
{
    const char *start = *at;
    if (!take_word(at, "DEFAULT")) {
        g_autofree char *pattern = take_word(at, "RULE:") ? take_field(at) : NULL;
        if (!pattern || !(rule->replacement = take_field(at)))
            return refuse_rule(start, error);
        if (!(rule->anywhere = java_regex_new(pattern, false, error)) ||
            !(rule->whole = java_regex_new(pattern, true, error)))
            return false;
        if (**at == 'L' || **at == 'U')
            rule->letter_case = *(*at)++;
    }
    *at += strspn(*at, " \t\r\n");
    return **at == ',' || !**at || refuse_rule(start, error);
}

PrincipalRules *principal_rules_parse(const char *text, GError **error)
{
    g_autoptr(PrincipalRules) parsed = g_new(PrincipalRules, 1);
    GArray *rules = parsed->rules = g_array_new(false, true, sizeof(Rule));
    g_array_set_clear_func(rules, clear_rule);
    for (text += strspn(text, ", \t\r\n"); *text; text += strspn(text, ", \t\r\n")) {
        g_array_set_size(rules, rules->len + 1);
        if (!take_rule(&text, &g_array_index(rules, Rule, rules->len - 1), error)) {
            g_prefix_error(error, "ssl.principal.mapping.rules: ");
            return NULL;
        }
    }
    return g_steal_pointer(&parsed);
}

void principal_rules_free(PrincipalRules *rules)
{
    g_array_unref(rules->rules);
    g_free(rules);
}

char *principal_rules_apply(const PrincipalRules *rules, const char *distinguished_name)
{
    for (guint i = 0; i < rules->rules->len; i++) {
        const Rule *rule = &g_array_index(rules->rules, Rule, i);
        if (!rule->whole)
            return g_strdup(distinguished_name);
        if (!g_regex_match(rule->whole, distinguished_name, 0, NULL))
            continue;
        g_autofree char *name = java_regex_replace(rule->anywhere, distinguished_name, rule->replacement, true);
        if (!name || !rule->letter_case)
            return g_steal_pointer(&name);
        return rule->letter_case == 'L' ? g_utf8_strdown(name, -1) : g_utf8_strup(name, -1);
    }
    return NULL;
}
