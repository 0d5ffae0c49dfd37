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
