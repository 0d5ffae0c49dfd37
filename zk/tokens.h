/* tokens.h - delegation tokens under /delegation_token, and the notices of their changes.
 *
 * A token's HMAC is not stored. It follows from the id and a key that only the brokers have.
 */
#pragma once

#include "protocol/messages.h"
#include "zk/reads.h"

#define ZK_TOKENS "/delegation_token/tokens"
#define ZK_TOKEN_CHANGES "/delegation_token/token_changes"

typedef struct {
    Str id;
    TokenPrincipal owner, requester;
    TokenPrincipalArray renewers;
    int64_t issued_ms, expiry_ms;
    int64_t max_ms; /* no renewal takes it past this */
} DelegationToken;

static inline bool token_principal_equal(TokenPrincipal a, TokenPrincipal b)
{
    return str_equal(a.principal_type, b.principal_type) && str_equal(a.principal_name, b.principal_name);
}

/* From "User:alice", which it borrows. False if there is no colon. */
bool token_principal_parse(Str text, TokenPrincipal *principal);
Str token_principal_format(Arena *arena, TokenPrincipal principal);

/* In version 1, which Kafka before 3.3 needs, unless the token was requested for somebody else. */
Str znode_encode_token(Arena *arena, const DelegationToken *token);
bool znode_decode_token(Arena *arena, Str data, DelegationToken *token, GError **error);

/* The nodes of the tokens that `notices` name, each with its own status. */
ZkStatus zk_read_noticed_tokens(Zk zk, Arena *arena, StrArray notices, ZkNodeArray *nodes);
/* Whether the node holds a token, and the one that it is named for. Logs a malformed one. */
bool zk_token_of(Arena *arena, const ZkNode *node, DelegationToken *token);
ZkStatus zk_read_token(Zk zk, Arena *arena, Str id, DelegationToken *token, int32_t *version);

/* Each posts the notice in the same transaction. */
ZkStatus zk_create_token(Zk zk, const DelegationToken *token);
ZkStatus zk_change_token(Zk zk, const DelegationToken *token, int32_t version);
ZkStatus zk_delete_token(Zk zk, Str id, int32_t version);
