#include "sasl/kerberos_names.h"
#include "tests/unit/unit.h"

/* The name, or else the error. */
static const char *mapped(Arena *arena, const char *rules_text, const char *principal)
{
    g_autoptr(GError) error = NULL;
    const KerberosRules *rules = kerberos_rules_parse(arena, rules_text, "HOME.TEST", &error);
    const char *name = rules ? kerberos_rules_apply(rules, arena, principal, &error) : NULL;
    return name ?: arena_printf(arena, "error: %s", error->message).data;
}

TEST(kerberos_names, the_first_rule_that_fits_gives_the_name)
{
    static const char *const cases[][3] = {
        {"DEFAULT", "ana@HOME.TEST", "ana"},
        {"DEFAULT", "kafka/host.home.test@HOME.TEST", "kafka"},
        {"RULE:[1:$1@$0](.*@AWAY.TEST)s/@.*//, DEFAULT", "ana@AWAY.TEST", "ana"},
        {"RULE:[1:$1](an),RULE:[1:x$1]", "ana@AWAY.TEST", "xana"},
        {"RULE:[2:$2-$1],DEFAULT", "ana@HOME.TEST", "ana"},
        {"RULE:[2:$2-$1],DEFAULT", "ana/admin@HOME.TEST", "admin-ana"},
        {"RULE:[1:$1]s/a/o/", "anna@HOME.TEST", "onna"},
        {"RULE:[1:$1]s/a/o/g", "anna@HOME.TEST", "onno"},
        {"RULE:[1:$1](App\\..*)s/App\\.(.*)/$1/g/L", "App.Billing@HOME.TEST", "billing"},
        {"RULE:[1:$1]/U", "ana@HOME.TEST", "ANA"},
        {"RULE:[1:$1]()s/x//L,RULE:[1:$1]L", "Zoë@HOME.TEST", "zoë"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(mapped(&arena, cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(kerberos_names, what_has_no_simple_name_is_refused)
{
    static const char *const cases[][3] = {
        {"DEFAULT", "ana@AWAY.TEST", "No rule"},
        {"DEFAULT", "a/b/c@HOME.TEST", "No rule"},
        {"DEFAULT", "admin\\/x@HOME.TEST", "No rule"},
        {"DEFAULT", "admin\\@HOME.TEST@AWAY.TEST", "No rule"},
        {"", "ana@HOME.TEST", "No rule"},
        {"RULE:[1:$1@$0],DEFAULT", "ana@HOME.TEST", "not a simple name"},
        {"RULE:[1:$1]s/.*//", "ana@HOME.TEST", "not a simple name"},
        {"default", "ana@HOME.TEST", "is not a rule"},
        {"RULE:[1:$1] DEFAULT", "ana@HOME.TEST", "is not a rule"},
        {"RULE:[1:$2]", "ana@HOME.TEST", "refers to a part"},
        {"RULE:[1:$]", "ana@HOME.TEST", "refers to a part"},
        {"RULE:[1:$1]s/.*/$1/", "ana@HOME.TEST", "refers to a group"},
        {"RULE:[1:$1]([)", "ana@HOME.TEST", "regular expression"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *result = mapped(&arena, cases[i][0], cases[i][1]);
        ck_assert_msg(g_str_has_prefix(result, "error: ") && strstr(result, cases[i][2]), "%s: %s", cases[i][0],
                      result);
    }
}
