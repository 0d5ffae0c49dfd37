#include "http/monitor.h"

#include "base/clock.h"
#include "base/logging.h"
#include "cluster/offer.h"
#include "http/http_server.h"
#include "http/metrics.h"
#include "http/page.h"
#include "metrics/process.h"
#include "replica/replicas.h"
#include "storage/health.h"

/* Each holds its whole answer in memory until that has been sent. */
enum { MAX_REPORTS_AT_ONCE = 4 };

struct Monitor {
    HttpServer *http; /* or NULL */
    int64_t started_wall_ms;
    atomic_int reports;
    _Atomic BrokerPhase phase;

    /* From PHASE_RUNNING on. */
    Observed observed;
    History *history;
};

static bool is_observable(BrokerPhase phase)
{
    return phase == PHASE_RUNNING || phase == PHASE_HANDING_OVER;
}

/* NULL if it is ready. It waits for no disk, and a broker that has lost ZooKeeper goes on serving. */
static const char *why_not_ready(const Monitor *monitor, BrokerPhase phase)
{
    switch (phase) {
    case PHASE_STARTING:
        return "The broker is starting.";
    case PHASE_RECOVERING:
        return "The broker is loading its logs.";
    case PHASE_HANDING_OVER:
    case PHASE_STOPPING:
        return "The broker is stopping.";
    case PHASE_RUNNING:
        break;
    }
    const Services *services = monitor->observed.services;
    g_autoptr(Metadata) metadata = metadata_cache_get(services->metadata);
    if (!metadata_broker(metadata, services->broker_id))
        return "No controller has reached the broker.";
    return log_store_has_stalled_directory(replicas_log_store(services->replicas)) ? "A disk has stalled." : NULL;
}

static void serve_metrics(const Monitor *monitor, BrokerPhase phase, HttpResponse *response)
{
    g_auto(Arena) arena = {0};
    Exposition out = {response->body, &arena};
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    exposition_family(&out, METRIC_GAUGE, "odradek_build_info", "Always 1, with the version as a label.");
    exposition_sample(&out, exposition_label(&out, "", "version", STR(PACKAGE_VERSION)), 1);
    exposition_single(&out, METRIC_GAUGE, "kafka_server_kafkaserver_brokerstate",
                      "1 starting, 2 loading its logs, 3 running, 6 handing over, 7 stopping.", phase);
    process_expose(&out, monitor->started_wall_ms);
    if (is_observable(phase))
        metrics_expose(&out, &monitor->observed);
    exposition_single(&out, METRIC_GAUGE, "odradek_series_left_out",
                      "Series and groups past the limits of this answer.", (double)out.left_out);
}

static void serve_page(const Monitor *monitor, BrokerPhase phase, const char *query, HttpResponse *response)
{
    g_autoptr(GHashTable) parameters = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!parameters) {
        http_refuse(response, HTTP_BAD_REQUEST, "The query must be pairs of name=value, in UTF-8.");
    } else if (!is_observable(phase)) {
        http_refuse(response, HTTP_UNAVAILABLE, why_not_ready(monitor, phase));
    } else {
        PageOptions options = {g_hash_table_lookup(parameters, "find") ?: "",
                               g_hash_table_contains(parameters, "live")};
        response->content_type = "text/html; charset=utf-8";
        page_write(response->body, &monitor->observed, monitor->history, options);
    }
}

static void end_report(void *monitor)
{
    ((Monitor *)monitor)->reports--;
}

static void serve_report(Monitor *monitor, BrokerPhase phase, HttpRequest request, HttpResponse *response)
{
    if (++monitor->reports > MAX_REPORTS_AT_ONCE) {
        end_report(monitor);
        http_refuse(response, HTTP_UNAVAILABLE, "Four other readers are being served. Try again.");
        return;
    }
    response->on_sent = end_report;
    if (g_str_equal(request.path, "/metrics"))
        serve_metrics(monitor, phase, response);
    else
        serve_page(monitor, phase, request.query, response);
}

static void respond(void *context, HttpRequest request, HttpResponse *response)
{
    Monitor *monitor = context;
    BrokerPhase phase = monitor->phase;
    if (g_str_equal(request.path, "/healthz")) {
        g_string_assign(response->body, "alive\n");
    } else if (g_str_equal(request.path, "/readyz")) {
        const char *hindrance = why_not_ready(monitor, phase);
        if (hindrance)
            http_refuse(response, HTTP_UNAVAILABLE, hindrance);
        else
            g_string_assign(response->body, "ready\n");
    } else if (g_str_equal(request.path, "/metrics") || g_str_equal(request.path, "/")) {
        serve_report(monitor, phase, request, response);
    } else {
        http_refuse(response, HTTP_NOT_FOUND, "The routes are /, /metrics, /healthz and /readyz.");
    }
}

Monitor *monitor_new(const BrokerConfig *config, GError **error)
{
    g_autofree Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){.started_wall_ms = wall_ms(), .phase = PHASE_STARTING};
    Endpoint address = config->odradek_http_address;
    if (address.host) {
        if (!(monitor->http = http_server_start(&address, "odradek.http.address", respond, monitor, error)))
            return NULL;
        g_auto(Arena) arena = {0};
        address.listener = "http";
        address.port = http_server_port(monitor->http);
        LOG_INFO("Serving the status page and the metrics at %s/", endpoint_format(&arena, &address));
    }
    return g_steal_pointer(&monitor);
}

void monitor_observe(Monitor *monitor, const Services *services, Server *server)
{
    if (monitor->http) {
        PeerPool *peers = peer_pool_new(services->metadata, services->config->inter_broker_listener_name,
                                        services->peer_security, OWN_CLIENT_ID_PREFIX "monitor");
        monitor->observed = (Observed){services, server, peers};
        monitor->history = history_start(services);
    }
    monitor->phase = PHASE_RUNNING;
}

void monitor_enter(Monitor *monitor, BrokerPhase phase)
{
    monitor->phase = phase;
}

void monitor_free(Monitor *monitor)
{
    if (monitor->observed.peers)
        peer_pool_shut_down(monitor->observed.peers);
    g_clear_pointer(&monitor->http, http_server_free);
    g_clear_pointer(&monitor->history, history_free);
    g_clear_pointer(&monitor->observed.peers, peer_pool_free);
    g_free(monitor);
}
