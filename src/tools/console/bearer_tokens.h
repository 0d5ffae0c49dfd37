/* bearer_tokens.h - supplies librdkafka with the OAuth tokens of a client's login. With any other login it does
 * nothing.
 */
#pragma once

#include "tools/console/client.h"

/* Before the client's handle is made, */
void bearer_tokens_configure(const Client *client, rd_kafka_conf_t *configuration);
/* and after. */
void bearer_tokens_start(const Client *client);
