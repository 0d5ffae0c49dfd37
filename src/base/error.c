#include "base/error.h"

bool fail(GError **error, ErrorKind kind, char *cause, char *remedy)
{
    if (remedy)
        g_set_error(error, ODRADEK_ERROR, kind, "%s. %s", cause, remedy);
    else
        g_set_error_literal(error, ODRADEK_ERROR, kind, cause);
    g_free(cause);
    g_free(remedy);
    return false;
}

/* GLib makes a lock for its first error. If two threads race to that, ThreadSanitizer cannot see that it is safe. */
__attribute__((constructor)) static void make_first_error(void)
{
    g_error_free(g_error_new_literal(ODRADEK_ERROR, ERROR_CANCELLED, ""));
}
