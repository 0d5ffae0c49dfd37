#include "tests/unit/zookeeper_rig.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/lock.h"
#include "base/thread.h"
#include "tests/unit/unit.h"
#include "zk/session.h"

enum { MAX_RELAYED = 64, RELAY_POLL_MS = 10, START_TIMEOUT_MS = 60000, MULTI_OPCODE = 14 };

struct ZookeeperRig {
    GPid server;
    uint16_t server_port, relay_port;
    pthread_t relay;
    atomic_bool is_stopping;
    Mutex lock;
    RelayMode mode;
    bool has_passed_write;
    /* Pairs of client and server, then the listener. */
    struct pollfd sockets[MAX_RELAYED + 1];
};

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

static int listen_on_any_port(uint16_t *port)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(0);
    ck_assert_int_eq(bind(listener, &address, sizeof address), 0);
    ck_assert_int_eq(listen(listener, MAX_RELAYED), 0);
    getsockname(listener, &address, &(socklen_t){sizeof address});
    *port = ntohs(address.sin_port);
    return listener;
}

static void close_pair(ZookeeperRig *rig, size_t index)
{
    for (size_t i = index & ~1ul; i <= (index | 1); i++)
        if (rig->sockets[i].fd >= 0) {
            close(rig->sockets[i].fd);
            rig->sockets[i] = (struct pollfd){.fd = -1};
        }
}

static void accept_pair(ZookeeperRig *rig)
{
    size_t i = 0;
    while (i < MAX_RELAYED - 2 && rig->sockets[i].fd >= 0)
        i += 2;
    rig->sockets[i] = (struct pollfd){accept(rig->sockets[MAX_RELAYED].fd, NULL, NULL), POLLIN};
    rig->sockets[i + 1] = (struct pollfd){socket(AF_INET, SOCK_STREAM, 0), POLLIN};
    struct sockaddr_in server = loopback(rig->server_port);
    if (rig->mode == RELAY_CUT || connect(rig->sockets[i + 1].fd, &server, sizeof server) != 0)
        close_pair(rig, i);
}

/* The library sends a request's length apart from the rest, so the two may or may not arrive together. */
static bool is_multi(const uint8_t *bytes, ssize_t size)
{
    return size >= 12 && (load_int32(bytes + 4) == MULTI_OPCODE || load_int32(bytes + 8) == MULTI_OPCODE);
}

static void pass_on(ZookeeperRig *rig, size_t from)
{
    uint8_t bytes[64 * KIB];
    ssize_t size = recv(rig->sockets[from].fd, bytes, sizeof bytes, 0);
    bool is_reply = from & 1;
    if (is_reply && rig->has_passed_write) {
        rig->has_passed_write = false;
        rig->mode = RELAY_OPEN;
        size = 0;
    } else if (!is_reply && rig->mode == RELAY_LOSE_A_REPLY && is_multi(bytes, size)) {
        rig->has_passed_write = true;
    }
    if (size <= 0 || send(rig->sockets[from ^ 1].fd, bytes, (size_t)size, MSG_NOSIGNAL) != size)
        close_pair(rig, from);
}

static void *relay(void *argument)
{
    ZookeeperRig *rig = argument;
    while (!rig->is_stopping) {
        poll(rig->sockets, G_N_ELEMENTS(rig->sockets), RELAY_POLL_MS);
        LOCK_SCOPE(&rig->lock);
        for (size_t i = 0; i < MAX_RELAYED; i++)
            if (rig->mode == RELAY_CUT)
                close_pair(rig, i);
            else if (rig->sockets[i].revents)
                pass_on(rig, i);
        if (rig->sockets[MAX_RELAYED].revents)
            accept_pair(rig);
    }
    return NULL;
}

static void die_with_parent(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void start_server(ZookeeperRig *rig)
{
    close(listen_on_any_port(&rig->server_port));
    g_autofree char *path = g_build_filename(unit_directory(), "zoo.cfg", NULL);
    g_autofree char *settings =
        g_strdup_printf("tickTime=200\nmaxSessionTimeout=60000\ndataDir=%s\nclientPort=%d\nmaxClientCnxns=0\n"
                        "clientPortAddress=127.0.0.1\nadmin.enableServer=false\nforceSync=no\n",
                        unit_directory(), rig->server_port);
    ck_assert(g_file_set_contents(path, settings, -1, NULL));
    char *command[] = {"java",
                       "-Xmx256m",
                       "-XX:+UseSerialGC",
                       "-XX:TieredStopAtLevel=1",
                       "-XX:-UsePerfData",
                       "-cp",
                       "/usr/share/java/zookeeper.jar",
                       "org.apache.zookeeper.server.ZooKeeperServerMain",
                       path,
                       NULL};
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    ck_assert_msg(g_spawn_async(NULL, command, NULL, flags, die_with_parent, NULL, &rig->server, NULL),
                  "Cannot start ZooKeeper. Run: sudo apt-get install zookeeper");

    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", rig->server_port);
    g_autoptr(ZkSession) probe = zk_session_new(&(ZkSettings){address, 2000, START_TIMEOUT_MS});
    ck_assert_msg(zk_session_connect(probe, NULL), "ZooKeeper did not start. Run: sudo apt-get install zookeeper");
}

ZookeeperRig *zookeeper_rig_start(void)
{
    ZookeeperRig *rig = g_new0(ZookeeperRig, 1);
    rig->lock = MUTEX_INIT(LOCK_LEAF);
    for (size_t i = 0; i < MAX_RELAYED; i++)
        rig->sockets[i].fd = -1;
    rig->sockets[MAX_RELAYED] = (struct pollfd){listen_on_any_port(&rig->relay_port), POLLIN};
    start_server(rig);
    rig->relay = thread_start("relay", relay, rig);
    return rig;
}

void zookeeper_rig_stop(ZookeeperRig *rig)
{
    rig->is_stopping = true;
    pthread_join(rig->relay, NULL);
    for (size_t i = 0; i < MAX_RELAYED; i += 2)
        close_pair(rig, i);
    close(rig->sockets[MAX_RELAYED].fd);
    kill(rig->server, SIGKILL);
    waitpid(rig->server, NULL, 0);
    g_free(rig);
}

uint16_t zookeeper_rig_direct_port(const ZookeeperRig *rig)
{
    return rig->server_port;
}

uint16_t zookeeper_rig_relay_port(const ZookeeperRig *rig)
{
    return rig->relay_port;
}

void zookeeper_rig_set_relay(ZookeeperRig *rig, RelayMode mode)
{
    LOCK_SCOPE(&rig->lock);
    rig->mode = mode;
}

RelayMode zookeeper_rig_relay_mode(ZookeeperRig *rig)
{
    LOCK_SCOPE(&rig->lock);
    return rig->mode;
}
