/* The client and the controller link, against a scripted server on loopback. */
#include <arpa/inet.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "client/client.h"
#include "cluster/controller_link.h"
#include "tests/unit/unit.h"

enum { PATIENCE_MS = 3000 };

typedef struct Server Server;
/* What the server does once it has read a request. It then closes the connection. */
typedef void Reaction(Server *server, int socket, const RequestHeader *asked);

struct Server {
    int listener;
    int32_t port;
    pthread_t thread;
    Reaction *script[3];
    void *subject;
};

static void *serve(void *argument)
{
    Server *server = argument;
    for (Reaction **react = server->script; *react; react++) {
        int socket = accept(server->listener, NULL, NULL);
        uint8_t bytes[256];
        recv(socket, bytes, 4, MSG_WAITALL);
        MutableBytes frame = {bytes, recv(socket, bytes, load_int32(bytes), MSG_WAITALL)};
        RequestHeader asked;
        if (decode_request_header(&frame, &asked, &(DecodeError){0}))
            (*react)(server, socket, &asked);
        close(socket);
    }
    return NULL;
}

static void listen_on_loopback(Server *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    server->listener = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(bind(server->listener, &address, sizeof address), 0);
    ck_assert_int_eq(listen(server->listener, 4), 0);
    getsockname(server->listener, &address, &(socklen_t){sizeof address});
    server->port = ntohs(address.sin_port);
}

static void start(Server *server, void *subject)
{
    server->subject = subject;
    server->thread = thread_start("server", serve, server);
}

static void stop(Server *server)
{
    pthread_join(server->thread, NULL);
    close(server->listener);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, stop)

static Client *start_with_client(Server *server)
{
    listen_on_loopback(server);
    Client *client = client_new(&(ClientOptions){"test", "localhost", server->port, .max_answer_size = MIB}, NULL);
    start(server, client);
    return client;
}

static void answer_bytewise(Server *server G_GNUC_UNUSED, int socket, const RequestHeader *asked)
{
    ApiVersionRange served[] = {{API_METADATA, 2, 5}, {999, 0, 1}};
    g_auto(Frames) frames = {0};
    encode_response(&frames, asked, &(ApiVersionsResponse){.api_keys = {served, G_N_ELEMENTS(served)}});
    for (size_t i = 0; i < frames.bytes.size; i++)
        send(socket, &frames.bytes.data[i], 1, MSG_NOSIGNAL);
}

static void wait_for_hang_up(Server *server G_GNUC_UNUSED, int socket, const RequestHeader *asked G_GNUC_UNUSED)
{
    recv(socket, &(char){0}, 1, 0);
}

static void answer_and_stay(Server *server, int socket, const RequestHeader *asked)
{
    answer_bytewise(server, socket, asked);
    wait_for_hang_up(server, socket, asked);
}

static void speak_http(Server *server G_GNUC_UNUSED, int socket, const RequestHeader *asked G_GNUC_UNUSED)
{
    send(socket, "HTTP/1.1 400", 12, MSG_NOSIGNAL);
}

static void interrupt_client(Server *server, int socket, const RequestHeader *asked)
{
    client_interrupt(server->subject);
    wait_for_hang_up(server, socket, asked);
}

/* NULL if the call was answered. */
static GError *failure_of_call(Client *client, int64_t timeout_ms)
{
    g_auto(Arena) arena = {0};
    GError *error = NULL;
    client_call(client, API_API_VERSIONS, 0, &(ApiVersionsRequest){0}, deadline_after(timeout_ms), &arena, &error);
    return error;
}

TEST(client, negotiation_finds_the_newest_common_version)
{
    g_auto(Server) server = {.script = {answer_and_stay}};
    g_autoptr(Client) client = start_with_client(&server);
    ck_assert_int_eq(client_negotiate(client, API_METADATA, 12, deadline_after(PATIENCE_MS), NULL), 5);
    ck_assert_int_eq(client_negotiate(client, API_METADATA, 3, deadline_after(PATIENCE_MS), NULL), 3);
    ck_assert_int_eq(client_negotiate(client, API_METADATA, 1, deadline_after(PATIENCE_MS), NULL), -1);
    ck_assert_int_eq(client_negotiate(client, API_FETCH, 12, deadline_after(PATIENCE_MS), NULL), -1);
}

TEST(client, an_oversized_answer_is_refused_and_the_next_call_reconnects)
{
    g_auto(Server) server = {.script = {speak_http, answer_bytewise}};
    g_autoptr(Client) client = start_with_client(&server);
    g_autoptr(GError) error = failure_of_call(client, PATIENCE_MS);
    ck_assert_int_eq(error->code, ERROR_MALFORMED);
    ck_assert_ptr_nonnull(strstr(error->message, client_address(client)));
    ck_assert_ptr_null(failure_of_call(client, PATIENCE_MS));
}

TEST(client, an_interruption_ends_one_call_and_a_shutdown_ends_all)
{
    g_auto(Server) server = {.script = {interrupt_client, answer_bytewise}};
    g_autoptr(Client) client = start_with_client(&server);
    g_autoptr(GError) error = failure_of_call(client, NO_DEADLINE);
    ck_assert_int_eq(error->code, ERROR_CANCELLED);
    ck_assert_ptr_null(failure_of_call(client, PATIENCE_MS));

    client_shut_down(client);
    ck_assert(!client_pause(client, NO_DEADLINE));
    ck_assert(!client_pause(client, NO_DEADLINE));
}

TEST(client, a_silent_server_meets_the_deadline)
{
    g_auto(Server) server = {0}; /* it listens, but never accepts */
    g_autoptr(Client) client = start_with_client(&server);
    g_autoptr(GError) error = failure_of_call(client, 50);
    ck_assert_int_eq(error->code, ERROR_NETWORK);
    ck_assert_ptr_nonnull(strstr(error->message, client_address(client)));
}

static void name_controller(MetadataCache *cache, int32_t id, int32_t port)
{
    UpdateMetadataEndpoint endpoint = {port, STR("127.0.0.1"), STR("INTERNAL")};
    UpdateMetadataBroker broker = {.id = id, .endpoints = {&endpoint, 1}};
    metadata_cache_apply(cache, &(UpdateMetadataRequest){.controller_id = id, .live_brokers = {&broker, 1}});
}

static void lose_the_election(Server *server, int socket, const RequestHeader *asked)
{
    name_controller(server->subject, 2, server->port);
    wait_for_hang_up(server, socket, asked);
}

TEST(client, a_controller_link_leaves_a_deposed_controller_at_once)
{
    g_autoptr(MetadataCache) cache = metadata_cache_new();
    g_auto(Server) server = {.script = {lose_the_election, answer_bytewise}};
    g_autoptr(ControllerLink) link = controller_link_new(cache, "INTERNAL", NULL, "test", NULL);
    g_auto(Arena) arena = {0};
    listen_on_loopback(&server);
    name_controller(cache, 1, server.port);
    start(&server, cache);
    ApiVersionsRequest request = {0};
    ControllerCall call = {API_API_VERSIONS, .request = &request, .deadline_ms = NO_DEADLINE};

    g_autoptr(GError) deposed = NULL;
    ck_assert_ptr_null(controller_link_call(link, &call, &arena, &deposed));
    ck_assert_int_eq(deposed->code, ERROR_NETWORK);
    ck_assert(controller_link_pause(link, NO_DEADLINE));
    ck_assert_ptr_nonnull(controller_link_call(link, &call, &arena, NULL));

    controller_link_shut_down(link);
    g_autoptr(GError) stopped = NULL;
    ck_assert_ptr_null(controller_link_call(link, &call, &arena, &stopped));
    ck_assert_int_eq(stopped->code, ERROR_CANCELLED);
}
