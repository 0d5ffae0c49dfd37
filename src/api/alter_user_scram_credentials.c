/* alter_user_scram_credentials.c - AlterUserScramCredentials (key 51), v0. A user gets all of its changes or none. */
#include "api/handlers.h"
#include "base/logging.h"
#include "base/sort.h"
#include "base/url_encoding.h"
#include "cluster/config_changes.h"
#include "controller/controller.h"
#include "sasl/scram_credential.h"
#include "zk/paths.h"

enum { APPLY_WAIT_MS = 5000 };

/* All that the request asks for one user. */
typedef struct {
    Str user;
    Refusal fault;
    bool has_duplicate;
    bool deletes[SCRAM_HASH_LIMIT];
    const ScramCredentialUpsertion *sets[SCRAM_HASH_LIMIT];
} Plan;

static Plan *plan_for(Arena *arena, GTree *plans, Str user)
{
    Plan *plan = g_tree_lookup(plans, &user);
    if (!plan) {
        plan = arena_copy(arena, &(Plan){user}, sizeof *plan);
        g_tree_insert(plans, &plan->user, plan);
    }
    return plan;
}

/* False if the change cannot be noted. */
static bool make_room(Plan *plan, ScramHash hash)
{
    if (plan->user.size == 0) {
        plan->fault = (Refusal){KAFKA_UNACCEPTABLE_CREDENTIAL, STR("Username must not be empty")};
        return false;
    }
    if (!scram_name(hash)) {
        plan->fault = (Refusal){KAFKA_UNSUPPORTED_SASL_MECHANISM, STR("Unknown SCRAM mechanism")};
        return false;
    }
    plan->has_duplicate |= plan->deletes[hash] || plan->sets[hash];
    return true;
}

static void note_upsertion(Plan *plan, const ScramCredentialUpsertion *upsertion)
{
    if (!make_room(plan, (ScramHash)upsertion->mechanism))
        return;
    plan->sets[upsertion->mechanism] = upsertion;
    const char *fault = upsertion->iterations < SCRAM_MIN_ITERATIONS   ? "Too few iterations"
                        : upsertion->iterations > SCRAM_MAX_ITERATIONS ? "Too many iterations"
                        : upsertion->salted_password.size == 0         ? "The salted password must not be empty"
                                                                       : NULL;
    if (fault)
        plan->fault = (Refusal){KAFKA_UNACCEPTABLE_CREDENTIAL, str_of(fault)};
}

/* The plans by user, for as long as the request lasts. */
static GTree *make_plans(Arena *arena, const AlterUserScramCredentialsRequest *in)
{
    GTree *plans = g_tree_new(compare_strs);
    arena_defer(arena, (GDestroyNotify)g_tree_unref, plans);
    FOR_EACH (deletion, in->deletions) {
        Plan *plan = plan_for(arena, plans, deletion->name);
        if (make_room(plan, (ScramHash)deletion->mechanism))
            plan->deletes[deletion->mechanism] = true;
    }
    FOR_EACH (upsertion, in->upsertions)
        note_upsertion(plan_for(arena, plans, upsertion->name), upsertion);
    return plans;
}

static Refusal check_deletions(void *context, const Properties *before, const Properties *after G_GNUC_UNUSED)
{
    const Plan *plan = context;
    FOR_EACH_SCRAM_HASH (hash)
        if (plan->deletes[hash] && !properties_find(before, scram_name(hash)))
            return (Refusal){KAFKA_RESOURCE_NOT_FOUND, STR("Attempt to delete a user credential that does not exist")};
    return ACCEPTED;
}

static ConfigEditArray edits_of(Arena *arena, const Plan *plan)
{
    ConfigEditArray edits;
    ARENA_ARRAY_RESERVE(arena, &edits, SCRAM_HASH_LIMIT);
    FOR_EACH_SCRAM_HASH (hash) {
        const ScramCredentialUpsertion *set = plan->sets[hash];
        ConfigEdit edit = {.name = str_of(scram_name(hash)), .config_operation = set ? CONFIG_SET : CONFIG_DELETE};
        if (set) {
            ScramCredential credential =
                scram_credential_derive(arena, hash, set->salted_password, set->salt, set->iterations);
            edit.value = str_of(scram_credential_format(arena, &credential));
        }
        if (set || plan->deletes[hash])
            ARRAY_PUSH(&edits, edit);
    }
    return edits;
}

static Refusal carry_out(Request *req, Zk zk, Plan *plan)
{
    RETURN_IF_REFUSED(plan->fault);
    if (plan->has_duplicate)
        return (Refusal){KAFKA_DUPLICATE_RESOURCE,
                         STR("A user credential cannot be altered twice in the same request")};
    ConfigChange change = {.entity = {ZK_ENTITY_USERS, url_encode(req->arena, plan->user).data},
                           .edits = edits_of(req->arena, plan),
                           .check = check_deletions,
                           .context = plan};
    RETURN_IF_REFUSED(config_change(zk, req->arena, &change));
    LOG_LIMITED(LEVEL_INFO, "Changed the SCRAM credentials of %.*s for %.*s at %s", STR_ARGS(plan->user),
                STR_ARGS(req->caller->principal), connection_peer(req->connection));
    return (Refusal){KAFKA_NONE, STR("")};
}

/* Kafka tells anyone that it is not the controller, before it looks at their rights. */
void refuse_alter_user_scram_credentials(Request *req, const AlterUserScramCredentialsRequest *in, KafkaError error,
                                         AlterUserScramCredentialsResponse *out)
{
    if (!controller_is_active(req->services->controller))
        error = KAFKA_NOT_CONTROLLER;
    GTree *plans = make_plans(req->arena, in);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, g_tree_nnodes(plans));
    for (GTreeNode *node = g_tree_node_first(plans); node; node = g_tree_node_next(node))
        ARRAY_PUSH(&out->results, (AlterUserScramCredentialsResult){*(const Str *)g_tree_node_key(node), error});
}

void handle_alter_user_scram_credentials(Request *req, const AlterUserScramCredentialsRequest *in,
                                         AlterUserScramCredentialsResponse *out)
{
    const Services *services = req->services;
    if (!controller_is_active(services->controller)) {
        refuse_alter_user_scram_credentials(req, in, KAFKA_NOT_CONTROLLER, out);
        return;
    }
    Zk zk = zk_within(zk_of(services->zookeeper), services->config->request_timeout_ms);
    GTree *plans = make_plans(req->arena, in);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, g_tree_nnodes(plans));
    bool has_written = false;
    for (GTreeNode *node = g_tree_node_first(plans); node; node = g_tree_node_next(node)) {
        Plan *plan = g_tree_node_value(node);
        Refusal refusal = carry_out(req, zk, plan);
        has_written |= refusal.code == KAFKA_NONE;
        ARRAY_PUSH(&out->results, (AlterUserScramCredentialsResult){plan->user, refusal.code, refusal.message});
    }
    if (has_written)
        services->await_settings(services->config_follower, deadline_after(APPLY_WAIT_MS));
}
