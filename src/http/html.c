#include "http/html.h"

#include <inttypes.h>

enum { MAX_NAME_BYTES = 255 };

void html_add(Html *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html->text, markup);
}

const char *html_name(const Html *html, Str name)
{
    g_autofree char *printable = str_printable(name, MAX_NAME_BYTES);
    return arena_printf(html->arena, "%s%s", printable, name.size > MAX_NAME_BYTES ? "…" : "").data;
}

const char *html_count(const Html *html, uint64_t count)
{
    return count < 1000
               ? arena_printf(html->arena, "%" PRIu64, count).data
               : arena_printf(html->arena, "%s,%03d", html_count(html, count / 1000), (int)(count % 1000)).data;
}

const char *html_size(const Html *html, double bytes)
{
    g_autofree char *size = g_format_size((guint64)bytes);
    return arena_cstr(html->arena, str_of(size));
}

void html_begin_table(Html *html, const char *const *headings)
{
    html_add(html, "<div class=scroller><table><thead><tr>");
    for (; *headings; headings++)
        if (**headings == '>')
            html_add(html, "<th class=number>%s", *headings + 1);
        else
            html_add(html, "<th>%s", *headings);
    html_add(html, "<tbody>");
}

void html_cell(Html *html, const char *text)
{
    html_add(html, "<td>%s", text);
}

void html_number_cell(Html *html, const char *text)
{
    html_add(html, "<td class=number>%s", text);
}

void html_end_table(Html *html)
{
    html_add(html, "</table></div>");
}
