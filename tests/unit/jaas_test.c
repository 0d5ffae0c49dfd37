#include "secrets/jaas.h"

#include "secrets/jvm_options.h"
#include "unit.h"

/* "module{name=value|...}" for each entry, or the error. */
static char *describe(JaasSection section, const GError *error)
{
    if (error)
        return g_strdup(error->message);
    GString *text = g_string_new(NULL);
    FOR_EACH (entry, section) {
        g_string_append_printf(text, "%s{", entry->module);
        FOR_EACH_PROPERTY (option, entry->options)
            g_string_append_printf(text, "%s=%s|", option->name, option->value);
        g_string_append_c(text, '}');
    }
    return g_string_free(text, false);
}

static void assert_outcome(JaasSection section, const GError *error, const char *expected)
{
    g_autofree char *found = describe(section, error);
    ck_assert_msg(error ? *expected && strstr(found, expected) : g_str_equal(found, expected), "read as %s", found);
    ck_assert_msg(!error || !strstr(found, "hush"), "the error tells a secret: %s", found);
}

static void assert_setting(const char *text, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    JaasSection section = {0};
    ck_assert(jaas_parse_setting(&arena, text, &section, &error) == !error);
    assert_outcome(section, error, expected);
}

static void assert_section_a(Str text, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(Properties) variables = properties_parse(STR("dir=/etc"), NULL);
    JaasSection section = {0};
    ck_assert(jaas_parse_file(&arena, text, variables, "A", &section, &error) == !error);
    assert_outcome(section, error, expected);
}

TEST(jaas, values_are_words_or_in_either_quotes)
{
    assert_setting("a.B required;", "a.B{}");
    assert_setting("a.B OPTIONAL x=true y = \"1 ;/2\"\n\"user_a@b\"='it\"s' z=\"\" ;",
                   "a.B{x=true|y=1 ;/2|user_a@b=it\"s|z=|}");
    assert_setting("a.B required x=\"\\\"\\\\\\t\\101\\351\\qé\" y=\"${dir}\";", "a.B{x=\"\\\tAéqé|y=${dir}|}");
    assert_setting("/* one */ a.B required x=1 x=2; // two", "a.B{x=2|}");
}

TEST(jaas, a_fault_is_named_without_the_text_near_it)
{
    assert_setting("", "lacks the name of a login module");
    assert_setting("a.B password=\"hush\";", "lacks one of required");
    assert_setting("a.B required password=\"hush\"", "the ';' that ends an entry");
    assert_setting("a.B required password=so hush;", "lacks the '='");
    assert_setting("a.B required password=#hush;", "lacks an option's value");
    assert_setting("a.B required password=\"hush;", "does not close it");
    assert_setting("a.B required password=\"hush\\", "does not close it");
    assert_setting("a.B required; c.D required;", "takes one login module");
}

TEST(jaas, a_file_gives_all_entries_of_the_section_asked_for)
{
    assert_section_a(STR("a { x.X required; };\nA {\n p.P required u=\"1\";\n q.Q optional;\n};\n\"B\" {};"),
                     "p.P{u=1|}q.Q{}");
    assert_section_a(STR("B { x.X required; };"), "");
    assert_section_a(STR(""), "");
    assert_section_a(STR("\xEF\xBB\xBF// saved on Windows\r\nA {\r\n\tp.P required \r\n u=\"1\"; \r\n};\r\n"),
                     "p.P{u=1|}");
}

TEST(jaas, a_file_expands_variables)
{
    assert_section_a(STR("A { p.P required u=\"${dir}${/}k\" v=\"${{a}}$x${\"; };"), "p.P{u=/etc/k|v=${{a}}$x${|}");
    assert_section_a(STR("A { p.P required\nu=\"${hush}\"; };"), "line 2 uses a ${variable} that has no value");
}

TEST(jaas, a_fault_anywhere_in_a_file_is_named_with_its_line)
{
    assert_section_a(STR("A { p.P required; };\n/* \n */ B { p.P required u=\"hush\"\n};"),
                     "line 4 lacks an option, or the ';'");
    assert_section_a(STR("A { p.P required; }"), "the ';' after a section's '}'");
    assert_section_a(STR("A { p.P required;\n"), "line 2 lacks the '};'");
    assert_section_a(STR("# hush\nA {};"), "line 1 lacks the name of a section");
    assert_section_a(STR("A { p.P required; };\nA { q.Q required; };"), "line 2 starts a second section A");
    assert_section_a(STR("\xFF\xFE"
                         "A\0 \0"),
                     "not text in UTF-8");
}

TEST(jvm_options, the_last_flag_wins_and_the_useless_are_named_without_values)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "KAFKA_"))
            g_unsetenv(*name);
    g_setenv("KAFKA_HEAP_OPTS", "-Xmx1G -Dzookeeper.sasl.client=false -Dzookeeper.ssl.other=1", true);
    g_setenv(
        "KAFKA_OPTS",
        " -Dzookeeper.sasl.client=true\n-javaagent:/a.jar=7071:hush  -Dsome.password=hush -Djava.security.krb5.conf=/k",
        true);
    g_setenv("JMX_PORT", "9999", true);

    ck_assert_pstr_eq(jvm_property("zookeeper.sasl.client"), "true");
    ck_assert_pstr_eq(jvm_property(KRB5_FILE_PROPERTY), "/k");
    ck_assert_pstr_eq(jvm_options_ignored(), "No JVM runs here, so these are ignored: -Xmx1G, -Dzookeeper.ssl.other, "
                                             "-javaagent:/a.jar, -Dsome.password, JMX_PORT");
}
