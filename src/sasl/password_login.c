#include "sasl/password_login.h"

#include "base/error.h"

/* In Java, either module's name and password serve either mechanism. */
static const char *option(const SaslSetup *setup, const char *name)
{
    return jaas_option(setup->jaas, setup->mechanism->login_module, name) ?: jaas_option(setup->jaas, NULL, name);
}

bool password_login_read(const SaslSetup *setup, PasswordLogin *login, GError **error)
{
    *login = (PasswordLogin){option(setup, "username"), option(setup, "password"),
                             g_ascii_strcasecmp(option(setup, "tokenauth") ?: "", "true") == 0};
    return (login->username && *login->username && login->password && *login->password) ||
           fail(error, ERROR_CONFIG, CAUSE("its JAAS entry lacks a username or a password"),
                REMEDY("Write: %s required username=\"...\" password=\"...\";", setup->mechanism->login_module));
}
