/* http.c - OpenSSL speaks HTTP. The waiting is done here, since its own tries a closed port until the time is up. */
#include <errno.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/http.h>
#include <openssl/httperr.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "sasl/http_endpoint.h"

enum { LONGEST_HEADER_LINE = 16 * 1024, READ_SIZE = 4096 };

typedef struct {
    const HttpEndpoint *endpoint;
    BIO *stream;
    SSL *tls; /* the stream's, or NULL */
    int64_t deadline_ms;
} Transfer;

static bool await(int socket, short events, int64_t deadline_ms)
{
    while (monotonic_ms() < deadline_ms)
        if (poll(&(struct pollfd){socket, events}, 1, poll_timeout_until(deadline_ms)) > 0)
            return true;
    return false;
}

/* -1, with errno, on failure. */
static int connect_to(const struct addrinfo *address, int64_t deadline_ms)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    int status = connect(descriptor, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (status == EINPROGRESS) {
        status = ETIMEDOUT;
        if (await(descriptor, POLLOUT, deadline_ms))
            getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &status, &(socklen_t){sizeof status});
    }
    if (!status)
        return descriptor;
    close(descriptor);
    errno = status;
    return -1;
}

static bool open_stream(Transfer *transfer, GError **error)
{
    const HttpEndpoint *endpoint = transfer->endpoint;
    struct addrinfo *addresses;
    int status =
        getaddrinfo(endpoint->host, endpoint->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status)
        return fail(error, ERROR_NETWORK, CAUSE("%s", gai_strerror(status)), NO_REMEDY);
    int descriptor = -1;
    for (const struct addrinfo *address = addresses; address && descriptor < 0; address = address->ai_next)
        descriptor = connect_to(address, deadline_after(endpoint->connect_timeout_ms));
    status = errno;
    freeaddrinfo(addresses);
    if (descriptor < 0)
        return fail(error, ERROR_NETWORK, CAUSE("%s", g_strerror(status)), NO_REMEDY);

    transfer->deadline_ms = deadline_after(endpoint->read_timeout_ms);
    transfer->stream = BIO_new_socket(descriptor, BIO_CLOSE);
    if (endpoint->tls) {
        transfer->stream = BIO_push(BIO_new_ssl(endpoint->tls, true), transfer->stream);
        BIO_get_ssl(transfer->stream, &transfer->tls);
        SSL_set1_host(transfer->tls, endpoint->host);
        if (!g_hostname_is_ip_address(endpoint->host))
            SSL_set_tlsext_host_name(transfer->tls, endpoint->host);
    }
    return true;
}

static bool await_stream(const Transfer *transfer)
{
    return await((int)BIO_get_fd(transfer->stream, NULL), BIO_should_read(transfer->stream) ? POLLIN : POLLOUT,
                 transfer->deadline_ms);
}

enum { UNAUTHORIZED = 401, TIMEOUT = 408, UPGRADE_REQUIRED = 426, TOO_MANY_REQUESTS = 429, FIRST_SERVER_FAULT = 500 };

static char *remedy_for(long status)
{
    if (status == UPGRADE_REQUIRED)
        return REMEDY("Have the issuer's proxy accept HTTP/1.0, or keep a copy in a file and name that.");
    return status == UNAUTHORIZED ? REMEDY("Check clientId and clientSecret in the JAAS entry.") : NO_REMEDY;
}

static bool fail_with_status(long status, GError **error)
{
    bool may_pass = status >= FIRST_SERVER_FAULT || status == TIMEOUT || status == TOO_MANY_REQUESTS;
    return fail(error, may_pass ? ERROR_NETWORK : ERROR_CONFIG, CAUSE("it answered with status %ld", status),
                remedy_for(status));
}

static bool fail_as_too_large(GError **error)
{
    return fail(error, ERROR_MALFORMED, CAUSE("it is larger than %zu KiB", HTTP_MAX_DOCUMENT_BYTES / KIB), NO_REMEDY);
}

static bool fail_as_openssl_did(const Transfer *transfer, GError **error)
{
    long verdict = transfer->tls ? SSL_get_verify_result(transfer->tls) : X509_V_OK;
    if (verdict != X509_V_OK)
        return fail(error, ERROR_CONFIG,
                    CAUSE("its certificate is refused: %s", X509_verify_cert_error_string(verdict)),
                    REMEDY("The option ssl.truststore.location of the JAAS entry says whom to trust."));
    if (monotonic_ms() >= transfer->deadline_ms)
        return fail(error, ERROR_NETWORK, CAUSE("it gave no answer within sasl.login.read.timeout.ms"), NO_REMEDY);

    const char *detail = "";
    unsigned long code = ERR_peek_error_data(&detail, NULL);
    if (g_str_has_prefix(detail, "code="))
        return fail_with_status(strtol(detail + strlen("code="), NULL, 10), error);
    int reason = ERR_GET_LIB(code) == ERR_LIB_HTTP ? ERR_GET_REASON(code) : 0;
    if (reason == HTTP_R_MAX_RESP_LEN_EXCEEDED)
        return fail_as_too_large(error);
    if (reason == HTTP_R_REDIRECTION_NOT_ENABLED || !code)
        return fail(error, ERROR_CONFIG, CAUSE("it redirects, or its answer is not HTTP"),
                    REMEDY("Name the final URL."));
    return fail(error, ERROR_NETWORK, CAUSE("%s", ERR_reason_error_string(code) ?: "the connection failed"), NO_REMEDY);
}

/* `length` is 0 if the server did not announce one. */
static bool send_request(const Transfer *transfer, HttpRequest request, size_t *length, GError **error)
{
    STACK_OF(CONF_VALUE) *headers = NULL;
    X509V3_add_value("Host", transfer->endpoint->authority, &headers);
    X509V3_add_value("Accept", "application/json", &headers);
    X509V3_add_value("User-Agent", "odradek", &headers);
    if (request.authorization)
        X509V3_add_value("Authorization", request.authorization, &headers);
    BIO *form = request.form ? BIO_new_mem_buf(request.form, -1) : NULL;

    OSSL_HTTP_REQ_CTX *context = OSSL_HTTP_REQ_CTX_new(transfer->stream, transfer->stream, LONGEST_HEADER_LINE);
    int result = OSSL_HTTP_set1_request(context, transfer->endpoint->target, headers,
                                        form ? "application/x-www-form-urlencoded" : NULL, form, NULL, false,
                                        HTTP_MAX_DOCUMENT_BYTES, 0, 0);
    if (result)
        while ((result = OSSL_HTTP_REQ_CTX_nbio(context)) < 0 && await_stream(transfer))
            continue;
    *length = OSSL_HTTP_REQ_CTX_get_resp_len(context);

    OSSL_HTTP_REQ_CTX_free(context);
    BIO_free(form);
    sk_CONF_VALUE_pop_free(headers, X509V3_conf_free);
    return result > 0 || fail_as_openssl_did(transfer, error);
}

static bool read_document(const Transfer *transfer, size_t length, GString *document, GError **error)
{
    while (length == 0 || document->len < length) {
        char piece[READ_SIZE];
        int size = BIO_read(transfer->stream, piece, sizeof piece);
        if (size > 0)
            g_string_append_len(document, piece, size);
        else if (!BIO_should_retry(transfer->stream))
            break;
        else if (!await_stream(transfer))
            return fail_as_openssl_did(transfer, error);
        if (document->len > HTTP_MAX_DOCUMENT_BYTES)
            return fail_as_too_large(error);
    }
    return document->len >= length || fail(error, ERROR_NETWORK, CAUSE("its answer was cut short"), NO_REMEDY);
}

static bool fetch_once(const HttpEndpoint *endpoint, HttpRequest request, GString *document, GError **error)
{
    Transfer transfer = {endpoint, .deadline_ms = NO_DEADLINE};
    size_t length = 0;
    bool is_open;
    ERR_clear_error();
    if (endpoint->file) {
        transfer.stream = BIO_new_file(endpoint->file, "rbe");
        is_open = transfer.stream || fail(error, ERROR_CONFIG, CAUSE("%s", g_strerror(errno)), NO_REMEDY);
    } else {
        is_open = open_stream(&transfer, error) && send_request(&transfer, request, &length, error);
    }
    bool is_read = is_open && read_document(&transfer, length, g_string_truncate(document, 0), error);
    BIO_free_all(transfer.stream);
    ERR_clear_error();
    return is_read;
}

bool http_fetch(const HttpEndpoint *endpoint, HttpRequest request, Arena *arena, Str *document, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    int64_t deadline_ms = deadline_after(request.patience_ms);
    for (int64_t pause_ms = CLAMP(request.first_pause_ms, 1, INT32_MAX); !fetch_once(endpoint, request, text, &cause);
         pause_ms *= 2) {
        if (cause->code != ERROR_NETWORK || deadline_after(pause_ms) > deadline_ms)
            return fail(error, (ErrorKind)cause->code, CAUSE("Cannot read %s: %s", endpoint->name, cause->message),
                        NO_REMEDY);
        g_clear_error(&cause);
        g_usleep((gulong)pause_ms * 1000);
    }
    size_t mark = g_str_has_prefix(text->str, "\uFEFF") ? strlen("\uFEFF") : 0;
    *document = arena_str(arena, (Str){text->str + mark, text->len - mark});
    return true;
}
