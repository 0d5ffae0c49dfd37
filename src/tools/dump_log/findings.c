#include <stdio.h>

#include "tools/dump_log/dump.h"

void findings_add(Findings *findings, const char *format, ...)
{
    findings->lines = findings->lines ?: g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append(findings->lines, "  ");
    g_string_append_vprintf(findings->lines, format, arguments);
    g_string_append_c(findings->lines, '\n');
    va_end(arguments);
}

void findings_tell(Findings *findings, const DumpedFile *file)
{
    g_autoptr(GString) lines = g_steal_pointer(&findings->lines);
    if (!lines)
        return;
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    fflush(stdout);
    fprintf(stderr, "%s%s\n%s", findings->heading, path, lines->str);
}
