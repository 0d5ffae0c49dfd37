#include "secrets/command_line.h"

#include "base/arena.h"

#define HMAC_FLAG "--hmac"

/* One of these is in the name of each setting, flag and JAAS option whose value is a secret. */
static const char *const marks[] = {"password", "secret", "jaas.config", "keystore.key", "master.key", HMAC_FLAG};

/* From the first "=" after a mark to the end, since one argument may hold a list of settings. NULL if there is none. */
static char *find_secret(char *argument)
{
    char *first = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        char *mark = strcasestr(argument, marks[i]);
        char *equals = mark ? strchr(mark, '=') : NULL;
        if (equals && (!first || equals < first))
            first = equals;
    }
    return first ? first + 1 : NULL;
}

void command_line_conceal(char **argv)
{
    static Arena copies;
    for (int i = 1; argv[0] && argv[i]; i++) {
        char *secret = g_str_equal(argv[i - 1], HMAC_FLAG) ? argv[i] : find_secret(argv[i]);
        if (!secret)
            continue;
        argv[i] = (char *)arena_cstr(&copies, str_of(argv[i]));
        memset(secret, '*', strlen(secret));
    }
}
