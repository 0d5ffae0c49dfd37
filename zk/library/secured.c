/* secured.c - compiled by bin/build-zookeeper-client in the place of ZooKeeper's zookeeper.c, which it includes as it
 * is.
 *
 * The library's I/O thread alternates between zookeeper_interest() and zookeeper_process(). These are wrapped, to run
 * the caller's TLS handshake, and to try again after a failed login, which otherwise ends the thread without a word.
 */
#define zookeeper_interest plain_interest
#define zookeeper_process plain_process
#define zoo_sasl_connect begin_login
#define FIPS_mode() 0 /* gone from OpenSSL 3 */
#include "zookeeper.c"
#undef zookeeper_interest
#undef zookeeper_process
#undef zoo_sasl_connect

#include "secured.h"

int zoo_sasl_connect(zhandle_t *zh);

/* TLS */

static int is_shaking_hands(const zhandle_t *zh)
{
    return zh->state == ZOO_SSL_CONNECTING_STATE;
}

static int drop_connection(zhandle_t *zh)
{
    handle_error(zh, ZCONNECTIONLOSS);
    return ZCONNECTIONLOSS;
}

static int shake_hands(zhandle_t *zh)
{
    const SecuredOptions *options = zh->context;
    HandshakeStatus status = options->shake_hands(options->context, zh->fd->sock, &zh->fd->ssl_sock);
    if (status == HANDSHAKE_DONE)
        zh->state = ZOO_CONNECTING_STATE;
    return status == HANDSHAKE_FAILED ? drop_connection(zh) : ZOK;
}

int zookeeper_interest(zhandle_t *zh, int *fd, int *interest, struct timeval *timeout)
{
    struct timeval now;
    get_system_time(&now);
    if (is_shaking_hands(zh) && calculate_interval(&zh->last_recv, &now) >= zh->recv_timeout * 2 / 3)
        drop_connection(zh);
    int code = plain_interest(zh, fd, interest, timeout);
    if (is_shaking_hands(zh) && zh->fd->ssl_sock)
        *interest = SSL_want_write(zh->fd->ssl_sock) ? ZOOKEEPER_WRITE : ZOOKEEPER_READ;
    return code;
}

/* SASL */

typedef struct {
    sasl_callback_t callbacks[4];
    sasl_secret_t password; /* last, since its text runs on */
} Login;

static int give_user(void *options, int id, const char **user, unsigned *length)
{
    *user = ((const SecuredOptions *)options)->user;
    if (length)
        *length = strlen(*user);
    return SASL_OK;
}

static int give_password(sasl_conn_t *connection, void *login, int id, sasl_secret_t **password)
{
    *password = &((Login *)login)->password;
    return SASL_OK;
}

static Login *login_new(SecuredOptions *options)
{
    size_t length = strlen(options->password);
    Login *login = calloc(1, sizeof *login + length);
    if (!login)
        return NULL;
    *login = (Login){
        .callbacks = {{SASL_CB_USER, (int (*)(void))give_user, options},
                      {SASL_CB_AUTHNAME, (int (*)(void))give_user, options},
                      {SASL_CB_PASS, (int (*)(void))give_password, login},
                      {SASL_CB_LIST_END}},
        .password.len = length,
    };
    memcpy((char *)login + offsetof(Login, password.data), options->password, length);
    return login;
}

int begin_login(zhandle_t *zh)
{
    const SecuredOptions *options = zh->context;
    zoo_sasl_client_t *client = zh->sasl_client;
    if (client->conn)
        sasl_dispose(&client->conn);
    client->is_last_packet = 0;

    void *credential = NULL;
    client->params.host = options->prepare_login(options->context, zh->fd->sock, &credential);
    int code = client->params.host ? zoo_sasl_connect(zh) : ZAUTHFAILED;
    client->params.host = NULL; /* or the library would free it */
    if (code == ZOK && credential && sasl_setprop(client->conn, SASL_GSS_CREDS, credential) != SASL_OK)
        return ZSYSTEMERROR;
    return code;
}

static int give_up_login(zhandle_t *zh, int code)
{
    const SecuredOptions *options = zh->context;
    sasl_conn_t *connection = zh->sasl_client->conn;
    if (connection)
        options->on_failed_login(options->context, code == ZSYSTEMERROR ? sasl_errdetail(connection) : NULL);
    zh->state = ZOO_CONNECTING_STATE;
    return drop_connection(zh);
}

static void *mutex_new(void)
{
    pthread_mutex_t *mutex = malloc(sizeof *mutex);
    if (mutex)
        pthread_mutex_init(mutex, NULL);
    return mutex;
}

static int mutex_lock(void *mutex)
{
    return pthread_mutex_lock(mutex);
}

static int mutex_unlock(void *mutex)
{
    return pthread_mutex_unlock(mutex);
}

/* Cyrus would write to syslog. */
static int stay_silent(void *context, int level, const char *message)
{
    return SASL_OK;
}

static int cyrus_status;

static void start_cyrus(void)
{
    static const sasl_callback_t callbacks[] = {{SASL_CB_LOG, (int (*)(void))stay_silent}, {SASL_CB_LIST_END}};
    sasl_set_mutex(mutex_new, mutex_lock, mutex_unlock, free);
    cyrus_status = sasl_client_init(callbacks);
}

/* Both */

static int has_decrypted_input(zhandle_t *zh)
{
    return zh->fd->ssl_sock && SSL_pending(zh->fd->ssl_sock) > 0;
}

int zookeeper_process(zhandle_t *zh, int events)
{
    if (is_shaking_hands(zh))
        return events ? shake_hands(zh) : ZOK;
    int code;
    /* A step reads one reply, but a TLS record may hold several, and poll() knows nothing of the rest. */
    do {
        errno = 0; /* the library takes a failure of TLS for a pause if EAGAIN is left over */
        code = plain_process(zh, events);
        events = ZOOKEEPER_READ;
    } while (!is_unrecoverable(zh) && !zh->close_requested && has_decrypted_input(zh));
    return has_sasl_client(zh) && zh->state == ZOO_AUTH_FAILED_STATE && zh->sasl_client->state == ZOO_SASL_FAILED
               ? give_up_login(zh, code)
               : code;
}

SecuredInit zookeeper_init_secured_1;

zhandle_t *zookeeper_init_secured_1(const char *servers, watcher_fn watcher, int timeout_ms, SecuredOptions *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    zoo_sasl_params_t sasl = {.service = options->service, .mechlist = options->mechanism};
    if (options->mechanism) {
        pthread_once(&once, start_cyrus);
        if (cyrus_status != SASL_OK) {
            errno = ELIBACC;
            return NULL;
        }
    }
    if (options->password) {
        Login *login = options->kept = login_new(options);
        if (!login)
            return NULL;
        sasl.callbacks = login->callbacks;
    }
    /* To the library, any certificate means TLS. */
    return zookeeper_init_internal(servers, watcher, timeout_ms, NULL, options, 0, NULL,
                                   options->shake_hands ? &(zcert_t){0} : NULL, options->mechanism ? &sasl : NULL);
}
