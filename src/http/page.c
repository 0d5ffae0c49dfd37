#include "http/page.h"

#include "http/chart.h"
#include "http/cluster_survey.h"
#include "http/lag.h"
#include "http/page_style.h"
#include "migration/peers.h"
#include "migration/releases.h"
#include "replica/census.h"

enum { MAX_ROWS = 100, REFRESH_SECONDS = 5, PATIENCE_MS = 1000 };

typedef struct {
    Html html;
    const Services *services;
    PageOptions options;
    const Metadata *metadata;
    ClusterSurvey cluster;
    Peers peers; /* none if ZooKeeper does not answer */
    LagSurvey lag;
} Page;

static Peers identify_brokers(const Services *services, Arena *arena)
{
    Peers peers;
    if (!peers_read(zk_within(zk_of(services->zookeeper), PATIENCE_MS), arena, (PeerSearch){NO_BROKER_ID}, &peers,
                    &(BrokerNotes){0}, NULL))
        return (Peers){0};
    peers_ask(arena, peers,
              (PeerRoute){services->config->inter_broker_listener_name, services->peer_security, PATIENCE_MS});
    return peers;
}

static bool is_wanted(const Page *page, Str name)
{
    return str_contains(name, str_of(page->options.find));
}

static void write_header(Page *page)
{
    Html *html = &page->html;
    html_add(html,
             "<!doctype html><html lang=en><meta charset=utf-8><title>Odradek broker %d</title>"
             "<meta name=viewport content=\"width=device-width,initial-scale=1\"><link rel=icon href=data:,>",
             page->services->broker_id);
    if (page->options.is_live)
        html_add(html, "<meta http-equiv=refresh content=%d>", REFRESH_SECONDS);
    g_string_append(html->text, "<style>" PAGE_STYLE "</style>");

    g_autofree char *encoded = g_uri_escape_string(page->options.find, NULL, false);
    html_add(html, "<header><h1>Odradek</h1><span class=note>Broker %d of cluster %s</span>", page->services->broker_id,
             html_name(html, str_of(page->services->cluster_id)));
    html_add(html,
             "<nav><form><input type=search name=find value=\"%s\" placeholder=\"Topic or group\" "
             "aria-label=\"Part of a topic's or a group's name\"> <button>Find</button></form>",
             page->options.find);
    if (page->options.is_live)
        html_add(html, "<a href=\"?find=%s\">Stop refreshing</a>", encoded);
    else
        html_add(html, "<a href=\"?find=%s&amp;live=1\">Keep refreshing</a>", encoded);
    html_add(html, "<a href=metrics>Metrics</a></nav></header><main>");
}

static void write_tile(Html *html, const char *title, const char *figure, const char *tone, const char *remark)
{
    html_add(html, "<div><dt>%s<dd><b>%s</b><span class=%s>%s</span></div>", title, figure, tone, remark);
}

static void write_tiles(Page *page)
{
    Html *html = &page->html;
    size_t live = metadata_brokers(page->metadata).count, down = page->cluster.brokers.count - live, ours = 0;
    FOR_EACH (peer, page->peers)
        ours += peer->kind == PEER_ODRADEK;
    int32_t controller = metadata_controller_id(page->metadata);
    size_t offline = page->cluster.by_condition[PARTITION_OFFLINE];
    size_t lacking = page->cluster.by_condition[PARTITION_UNDER_REPLICATED];
    bool has_zookeeper = zk_session_is_connected(page->services->zookeeper);

    html_add(html, "<dl class=tiles id=summary>");
    write_tile(html, "Brokers", html_count(html, live), down ? "bad" : "note",
               down                ? arena_printf(html->arena, "and %zu down", down).data
               : page->peers.count ? arena_printf(html->arena, "%zu of %zu on Odradek", ours, page->peers.count).data
                                   : "");
    write_tile(html, "Controller", controller < 0 ? "none" : arena_printf(html->arena, "broker %d", controller).data,
               has_zookeeper ? "note" : "bad", has_zookeeper ? "ZooKeeper is connected" : "ZooKeeper is out of reach");
    write_tile(html, "Topics", html_count(html, metadata_topics(page->metadata).count), "note", "");
    write_tile(html, "Partitions", html_count(html, page->cluster.partition_count),
               offline   ? "bad"
               : lacking ? "warn"
                         : "good",
               offline   ? arena_printf(html->arena, "%s offline", html_count(html, offline)).data
               : lacking ? arena_printf(html->arena, "%s under-replicated", html_count(html, lacking)).data
                         : "all in sync");
    write_tile(html, "Groups", html_count(html, page->lag.listed_count), "warn",
               page->lag.is_incomplete ? "or more" : "");
    html_add(html, "</dl>");
}

static const char *software_of(const Page *page, int32_t id)
{
    FOR_EACH (peer, page->peers) {
        if (peer->id == id && peer->kind == PEER_ODRADEK)
            return arena_printf(page->html.arena, "Odradek %s",
                                html_name(&page->html, str_of(peer->note ? peer->note->software_version : "")))
                .data;
        if (peer->id == id && peer->kind == PEER_KAFKA)
            return arena_printf(page->html.arena, "Apache Kafka %s",
                                peer->release ? version_text(page->html.arena, peer->release) : "")
                .data;
    }
    return "unknown";
}

static void write_brokers(Page *page)
{
    Html *html = &page->html;
    html_add(html, "<section id=brokers><h2>Brokers</h2>");
    html_begin_table(html,
                     (const char *[]){"Id", "State", "Software", ">Leads", ">Replicas", "Rack", "Listeners", NULL});
    FOR_EACH (share, page->cluster.brokers) {
        const BrokerInfo *broker = metadata_broker(page->metadata, share->id);
        html_add(html, "<tr><td>%d<td class=%s>%s", share->id, broker ? "good" : "bad",
                 !broker                                               ? "down"
                 : share->id == metadata_controller_id(page->metadata) ? "up, controller"
                                                                       : "up");
        html_cell(html, broker ? software_of(page, share->id) : "");
        html_number_cell(html, html_count(html, share->leads));
        html_number_cell(html, html_count(html, share->replicas));
        html_cell(html, html_name(html, str_of(broker ? broker->rack : "")));
        html_cell(html, "");
        for (size_t i = 0; broker && i < broker->endpoints.count; i++)
            html_add(html, "<div>%s</div>",
                     html_name(html, str_of(endpoint_format(html->arena, &broker->endpoints.items[i]))));
    }
    html_end_table(html);
    html_add(html, "</section>");
}

/* Ends a section whose table has the first MAX_ROWS of `count` rows. */
static void end_listing(Page *page, size_t count, const char *if_none)
{
    Html *html = &page->html;
    if (count > 0)
        html_end_table(html);
    if (count == 0 && *page->options.find)
        html_add(html, "<p class=note>None has “%s” in its name.", page->options.find);
    else if (count == 0)
        html_add(html, "<p class=note>%s", if_none);
    else if (count > MAX_ROWS)
        html_add(html, "<p class=note>These are %d of %s. Find the others by name.", MAX_ROWS, html_count(html, count));
    html_add(html, "</section>");
}

/* Counts a row, and begins it unless there are enough. */
static bool begin_row(Html *html, size_t *count, const char *const *headings, const char *name)
{
    if (++*count == 1)
        html_begin_table(html, headings);
    if (*count <= MAX_ROWS)
        html_add(html, "<tr><td class=name>%s", name);
    return *count <= MAX_ROWS;
}

static const char *ids_text(const Html *html, Int32Array ids)
{
    ReplicaList list;
    return replica_list_from_array(ids, &list) ? arena_cstr(html->arena, str_of(replica_list_format(&list).text)) : "";
}

static void write_partition_row(Html *html, size_t *count, const TopicMetadata *topic,
                                const PartitionMetadata *partition, bool is_offline)
{
    static const char *const headings[] = {"Topic", ">Partition", "Problem", "Leader", "Replicas", "In sync", NULL};
    if (!begin_row(html, count, headings, topic->name.data))
        return;
    html_add(html, "<td class=number>%d<td class=%s>%s", partition->index, is_offline ? "bad" : "warn",
             is_offline ? "offline" : "under-replicated");
    html_cell(html, is_offline ? "none" : arena_printf(html->arena, "%d", partition->leader).data);
    html_cell(html, ids_text(html, partition_metadata_replicas(partition)));
    html_cell(html, ids_text(html, partition_metadata_isr(partition)));
}

static void write_troubled_partitions(Page *page)
{
    if (page->cluster.by_condition[PARTITION_SOUND] == page->cluster.partition_count)
        return;
    html_add(&page->html, "<section id=attention><h2>Partitions that need attention</h2>");
    TopicMetadataArray topics = metadata_topics(page->metadata);
    size_t count = 0;
    for (PartitionCondition condition = 0; condition < PARTITION_SOUND; condition++)
        FOR_EACH (topic, topics)
            FOR_EACH (partition, (*topic)->partitions)
                if (partition_condition(page->metadata, partition) == condition && is_wanted(page, (*topic)->name))
                    write_partition_row(&page->html, &count, *topic, partition, condition == PARTITION_OFFLINE);
    end_listing(page, count, "");
}

typedef struct {
    const TopicMetadata *metadata;
    uint64_t bytes_in, bytes_out; /* on this broker */
} TopicRow;

static int busiest_first(const void *left, const void *right)
{
    const TopicRow *a = left, *b = right;
    uint64_t of_a = a->bytes_in + a->bytes_out, of_b = b->bytes_in + b->bytes_out;
    return (of_a < of_b) - (of_a > of_b) ?: str_compare(a->metadata->name, b->metadata->name);
}

static void write_topic_row(Page *page, size_t *count, const TopicRow *row)
{
    static const char *const headings[] = {"Topic",    ">Partitions", ">Replicas", ">Need attention",
                                           ">In here", ">Out here",   NULL};
    Html *html = &page->html;
    if (!begin_row(html, count, headings, row->metadata->name.data))
        return;
    size_t troubled = 0;
    FOR_EACH (partition, row->metadata->partitions)
        troubled += partition_condition(page->metadata, partition) != PARTITION_SOUND;
    html_number_cell(html, html_count(html, row->metadata->partitions.count));
    html_number_cell(html, html_count(html, row->metadata->partitions.items[0].replica_count));
    html_add(html, "<td class=\"number %s\">%s", troubled ? "warn" : "", html_count(html, troubled));
    html_number_cell(html, html_size(html, (double)row->bytes_in));
    html_number_cell(html, html_size(html, (double)row->bytes_out));
}

static void write_topics(Page *page)
{
    TopicMetadataArray topics = metadata_topics(page->metadata);
    TrafficReport traffic = traffic_report(replicas_traffic(page->services->replicas), page->html.arena);
    ARRAY_OF(TopicRow) rows;
    ARENA_ARRAY_RESERVE(page->html.arena, &rows, topics.count);
    const TrafficCounts *counted = traffic.topics.items, *end = counted + traffic.topics.count; /* both are by name */
    FOR_EACH (topic, topics) {
        while (counted < end && str_compare(counted->topic, (*topic)->name) < 0)
            counted++;
        const TrafficCounts *own =
            counted < end && str_equal(counted->topic, (*topic)->name) ? counted : &(TrafficCounts){0};
        if (is_wanted(page, (*topic)->name))
            ARRAY_PUSH(&rows, (TopicRow){*topic, own->counts[TRAFFIC_BYTES_IN], own->counts[TRAFFIC_BYTES_OUT]});
    }
    qsort(rows.items, rows.count, sizeof *rows.items, busiest_first);

    html_add(
        &page->html,
        "<section id=topics><h2>Topics <span class=note>by their bytes on this broker since its start</span></h2>");
    size_t count = 0;
    FOR_EACH (row, rows)
        write_topic_row(page, &count, row);
    end_listing(page, count, "There is no topic yet.");
}

static int furthest_behind_first(const void *left, const void *right)
{
    const GroupLag *a = left, *b = right;
    return (a->lag < b->lag) - (a->lag > b->lag) ?: str_compare(a->id, b->id);
}

static void write_groups(Page *page)
{
    static const char *const headings[] = {"Group",       ">Lag",         "State",   ">Members",
                                           ">Partitions", ">Coordinator", "Clients", NULL};
    Html *html = &page->html;
    qsort(page->lag.groups.items, page->lag.groups.count, sizeof(GroupLag), furthest_behind_first);
    html_add(html, "<section id=groups><h2>Groups <span class=note>by their lag, in offsets</span></h2>");
    if (page->lag.is_incomplete || page->lag.left_out_count > 0)
        html_add(html,
                 "<p class=warn>Some groups are missing: there are too many, or a broker has not answered in time.");
    size_t count = 0;
    FOR_EACH (group, page->lag.groups) {
        if (!begin_row(html, &count, headings, html_name(html, group->id)))
            continue;
        html_add(html, "<td class=number>%s%s", group->has_unknown_lag ? "at least " : "",
                 html_count(html, (uint64_t)group->lag));
        html_cell(html, html_name(html, group->state));
        html_number_cell(html, html_count(html, group->member_count));
        html_number_cell(html, html_count(html, group->positions.count));
        html_add(html, "<td class=number>%d<td class=name>", group->coordinator);
        FOR_EACH (client_id, group->client_ids)
            html_add(html, "<div>%s</div>", html_name(html, *client_id));
    }
    end_listing(page, count, "There is no group yet.");
}

void page_write(GString *text, const Observed *observed, History *history, PageOptions options)
{
    g_auto(Arena) arena = {0};
    const Services *services = observed->services;
    const Metadata *metadata = metadata_cache_borrow(services->metadata, &arena);
    Page page = {{text, &arena},
                 services,
                 options,
                 metadata,
                 cluster_survey(metadata, &arena),
                 identify_brokers(services, &arena),
                 lag_survey(observed, metadata, (LagScope){true, options.find}, &arena)};
    write_header(&page);
    write_tiles(&page);
    write_troubled_partitions(&page);
    html_add(&page.html, "<section id=throughput><h2>Throughput <span class=note>of this broker</span></h2>");
    chart_draw(&page.html, history_read(history, &arena));
    html_add(&page.html, "</section>");
    write_brokers(&page);
    write_groups(&page);
    write_topics(&page);
    html_add(&page.html, "</main>");
}
