/* hosts.h - the addresses that a host in a setting stands for. */
#pragma once

/* `host` is a name or an address, perhaps in brackets. Each result is written as Caller.address is. May ask DNS.
 * For g_strfreev(); NULL if there is none. */
char **host_addresses(const char *host);
