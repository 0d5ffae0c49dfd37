#include "zk/tokens.h"

#include "base/url_encoding.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/writes.h"

enum { FIRST_VERSION = 1, VERSION_WITH_REQUESTER = 3 };

bool token_principal_parse(Str text, TokenPrincipal *principal)
{
    const char *colon = memchr(text.data, ':', text.size);
    if (!colon)
        return false;
    size_t type_size = (size_t)(colon - text.data);
    *principal = (TokenPrincipal){{text.data, type_size}, {colon + 1, text.size - type_size - 1}};
    return true;
}

Str token_principal_format(Arena *arena, TokenPrincipal principal)
{
    /* Not by printf, which would end a name at a NUL and so make it another's. */
    Str type = principal.principal_type, name = principal.principal_name;
    char *text = arena_alloc(arena, type.size + name.size + 2);
    memcpy(text, type.data ?: "", type.size);
    text[type.size] = ':';
    memcpy(text + type.size + 1, name.data ?: "", name.size);
    return (Str){text, type.size + name.size + 1};
}

static json_t *encode_principal(Arena *arena, TokenPrincipal principal)
{
    return json_string(url_encode(arena, token_principal_format(arena, principal)).data);
}

Str znode_encode_token(Arena *arena, const DelegationToken *token)
{
    json_t *renewers = json_array();
    FOR_EACH (renewer, token->renewers)
        json_array_append_new(renewers, encode_principal(arena, *renewer));
    json_t *requester =
        token_principal_equal(token->requester, token->owner) ? NULL : encode_principal(arena, token->requester);
    return znode_format(arena, json_pack("{s:i, s:o, s:o*, s:o, s:I, s:I, s:I, s:s%}", "version",
                                         requester ? VERSION_WITH_REQUESTER : FIRST_VERSION, "owner",
                                         encode_principal(arena, token->owner), "tokenRequester", requester, "renewers",
                                         renewers, "issueTimestamp", (json_int_t)token->issued_ms, "maxTimestamp",
                                         (json_int_t)token->max_ms, "expiryTimestamp", (json_int_t)token->expiry_ms,
                                         "tokenId", token->id.data, token->id.size));
}

static bool decode_principal(Arena *arena, const json_t *value, const char *role, TokenPrincipal *principal,
                             GError **error)
{
    Str text;
    return (json_is_string(value) && url_decode(arena, str_of(json_string_value(value)), &text) &&
            token_principal_parse(text, principal)) ||
           MALFORMED(error, "%s is missing or is not a principal", role);
}

static bool decode_time(const json_t *root, const char *key, int64_t *time_ms, GError **error)
{
    const json_t *value = json_object_get(root, key);
    *time_ms = json_integer_value(value);
    return json_is_integer(value) || MALFORMED(error, "\"%s\" is missing or is not an integer", key);
}

static bool decode_renewers(Arena *arena, const json_t *list, TokenPrincipalArray *renewers, GError **error)
{
    if (!json_is_array(list))
        return MALFORMED(error, "\"renewers\" is missing or is not a list");
    ARENA_ARRAY_INIT(arena, renewers, json_array_size(list));
    for (size_t i = 0; i < renewers->count; i++)
        if (!decode_principal(arena, json_array_get(list, i), "a renewer", &renewers->items[i], error))
            return false;
    return true;
}

bool znode_decode_token(Arena *arena, Str data, DelegationToken *token, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    int32_t version;
    const char *id;
    if (!root || !znode_int32(root, "version", &version, error) || !znode_string(root, "tokenId", &id, error))
        return false;
    if (version < FIRST_VERSION || version > VERSION_WITH_REQUESTER)
        return MALFORMED(error, "its version, %d, is unknown", version);

    token->id = arena_text(arena, id);
    const json_t *requester = json_object_get(root, version < VERSION_WITH_REQUESTER ? "owner" : "tokenRequester");
    return decode_principal(arena, json_object_get(root, "owner"), "the owner", &token->owner, error) &&
           decode_principal(arena, requester, "the requester", &token->requester, error) &&
           decode_renewers(arena, json_object_get(root, "renewers"), &token->renewers, error) &&
           decode_time(root, "issueTimestamp", &token->issued_ms, error) &&
           decode_time(root, "expiryTimestamp", &token->expiry_ms, error) &&
           decode_time(root, "maxTimestamp", &token->max_ms, error);
}

/* Ids are in URL-safe base64. */
static bool is_token_id(Str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!g_ascii_isalnum(text.data[i]) && text.data[i] != '-' && text.data[i] != '_')
            return false;
    return text.size > 0;
}

ZkStatus zk_read_noticed_tokens(Zk zk, Arena *arena, StrArray notices, ZkNodeArray *nodes)
{
    ARENA_ARRAY_RESERVE(arena, nodes, notices.count);
    FOR_EACH (id, notices) {
        if (is_token_id(*id))
            ARRAY_PUSH(nodes, (ZkNode){.path = zk_child_path(arena, ZK_TOKENS, *id)});
        else
            LOG_LIMITED(LEVEL_WARN, "Skipping a notice under " ZK_TOKEN_CHANGES " that is not the id of a token");
    }
    return zk_get_many(zk, arena, *nodes);
}

bool zk_token_of(Arena *arena, const ZkNode *node, DelegationToken *token)
{
    if (node->status != ZK_OK)
        return false;
    g_autoptr(GError) error = NULL;
    if (znode_decode_token(arena, node->data, token, &error) &&
        (str_equal(token->id, zk_path_below(node->path, ZK_TOKENS)) ||
         MALFORMED(&error, "\"tokenId\" differs from its name")))
        return true;
    LOG_MALFORMED(node->path, error);
    return false;
}

ZkStatus zk_read_token(Zk zk, Arena *arena, Str id, DelegationToken *token, int32_t *version)
{
    ZkNode node;
    if (zk_get(zk, arena, zk_child_path(arena, ZK_TOKENS, id), &node) != ZK_OK)
        return node.status;
    *version = node.stat.version;
    return zk_token_of(arena, &node, token) ? ZK_OK : ZK_MALFORMED;
}

static ZkStatus write_and_announce(Zk zk, ZkWriteKind kind, Str id, const DelegationToken *token, int32_t version)
{
    g_auto(Arena) arena = {0};
    ZkWrite writes[] = {
        {kind, zk_child_path(&arena, ZK_TOKENS, id), token ? znode_encode_token(&arena, token) : (Str){0}, version},
        {ZK_CREATE_SEQUENTIAL, ZK_TOKEN_CHANGES "/token_change_", id},
    };
    return zk_multi(zk, writes, G_N_ELEMENTS(writes));
}

ZkStatus zk_create_token(Zk zk, const DelegationToken *token)
{
    return write_and_announce(zk, ZK_CREATE, token->id, token, ZK_ANY_VERSION);
}

ZkStatus zk_change_token(Zk zk, const DelegationToken *token, int32_t version)
{
    return write_and_announce(zk, ZK_SET, token->id, token, version);
}

ZkStatus zk_delete_token(Zk zk, Str id, int32_t version)
{
    return write_and_announce(zk, ZK_DELETE, id, NULL, version);
}
