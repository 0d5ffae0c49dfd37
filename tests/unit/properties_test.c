#include "base/properties.h"

#include "base/nearest_name.h"
#include "unit.h"

/* "line:name=value|" for each entry, or the error. */
static void assert_reads_as(Str text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Properties) properties = properties_parse(text, &error);
    g_autoptr(GString) found = g_string_new(error ? error->message : "");
    FOR_EACH_PROPERTY (property, properties)
        g_string_append_printf(found, "%d:%s=%s|", property->line, property->name, property->value);
    ck_assert_msg(error ? *expected && strstr(found->str, expected) : strcmp(found->str, expected) == 0, "read as %s",
                  found->str);
}

TEST(properties, every_separator_works)
{
    assert_reads_as(STR("a=1\nb:2\nc 3\nd\t = \t4\ne\nf==5\ng=h:6"), "1:a=1|2:b=2|3:c=3|4:d=4|5:e=|6:f==5|7:g=h:6|");
    assert_reads_as(STR(""), "");
}

TEST(properties, escapes_are_undone)
{
    assert_reads_as(STR("a\\ b\\=c=\\t\\\\\\u00e9\\ud83d\\ude00\\:"), "1:a b=c=\t\\é😀:|");
    assert_reads_as(STR("a=1\ndir=C:\\users"), "line 2 has a \\u escape");
    assert_reads_as(STR("a=\\u0000"), "line 1 has a \\u escape");
    assert_reads_as(STR("a=\\ud83d"), "line 1 has a \\u escape");
}

TEST(properties, lines_continue_but_comments_do_not)
{
    assert_reads_as(STR("# a\\\na=1,\\\n   2,\\\n#3\n! b\nb=\\\\\nc=\\"), "2:a=1,2,#3|6:b=\\|7:c=|");
}

TEST(properties, a_file_from_windows_reads_as_a_clean_one)
{
    assert_reads_as(STR("\xef\xbb\xbf  a = 1,\\ \r\n 2 \t\r\n\r\nb=3\rc=4"), "1:a=1,2|4:b=3|5:c=4|");
}

TEST(properties, text_comes_out_as_utf8)
{
    assert_reads_as(STR("a=z\xfcrich"), "1:a=zürich|");
    assert_reads_as(STR("a=zürich"), "1:a=zürich|");
    assert_reads_as(STR("\xff\xfe"
                        "a\0=\0"),
                    "UTF-16");
}

TEST(properties, the_last_of_two_lines_wins)
{
    assert_reads_as(STR("a=1\nb=2\na=3"), "3:a=3|2:b=2|");
}

TEST(properties, a_file_that_is_too_large_or_missing_is_refused)
{
    g_autofree char *path = g_build_filename(unit_directory(), "large.properties", NULL);
    g_autoptr(GError) missing = NULL;
    ck_assert_ptr_null(properties_load(path, &missing));
    ck_assert_ptr_nonnull(strstr(missing->message, "large.properties: No such file"));

    g_autofree char *text = g_strnfill(PROPERTIES_MAX_FILE_BYTES + 1, '#');
    ck_assert(g_file_set_contents(path, text, -1, NULL));
    g_autoptr(GError) large = NULL;
    ck_assert_ptr_null(properties_load(path, &large));
    ck_assert_ptr_nonnull(strstr(large->message, "over the limit of 1048576 bytes"));
}

TEST(properties, a_copy_is_its_own_map)
{
    g_autoptr(Properties) original = properties_new();
    ck_assert(properties_set_pair(original, "a = b=c"));
    ck_assert(!properties_set_pair(original, "a") && !properties_set_pair(original, "=a"));
    g_autoptr(Properties) copy = properties_copy(original);
    ck_assert(properties_remove(original, "a"));
    ck_assert_uint_eq(properties_count(original), 0);
    ck_assert_str_eq(properties_get(copy, "a"), "b=c");
}

static const char *nearest_to(const char *typed)
{
    static const char *const names[] = {"log.dir", "log.dirs", "broker.id", "topic"};
    NearestName nearest = {.typed = typed};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        nearest_name_consider(&nearest, names[i]);
    return nearest.best;
}

TEST(nearest_name, only_a_close_name_is_suggested)
{
    ck_assert_pstr_eq(nearest_to("log.dris"), "log.dirs");
    ck_assert_pstr_eq(nearest_to("BROKER_ID"), "broker.id");
    ck_assert_pstr_eq(nearest_to("topics"), "topic");
    ck_assert_pstr_eq(nearest_to("colour"), NULL);
    ck_assert_pstr_eq(nearest_to(""), NULL);
}
