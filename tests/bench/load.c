/* load.c - replays ready-made requests at a broker on 127.0.0.1.
 *
 * A real client costs more CPU than the broker it drives, which hides the broker on a small machine. This one costs
 * little more than its system calls. It prints one line of JSON, or exits with 1 at the first error in an answer.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "link.h"

static const char usage[] = "usage:\n"
                            "  bench-load produce PORT FILE CONNECTIONS IN_FLIGHT SECONDS MAX_REQUESTS PER_SECOND\n"
                            "  bench-load fetch PORT TOPIC END_OFFSET PASSES\n"
                            "  bench-load latency PORT FILE TOPIC COUNT\n"
                            "  bench-load steady PORT FILE SECONDS PER_SECOND\n"
                            "The command may come after --tls.\n"
                            "FILE holds framed Produce v7 requests. A PER_SECOND of 0 is flat out.";

enum { MAX_FRAMES = 16384, MAX_FILE_BYTES = 64 << 20, ANSWER_BYTES = 32 << 10, MAX_EVENTS = 256 };

typedef struct {
    Link link;
    int in_flight;
    int frame; /* being sent, or next */
    size_t sent, received;
    uint8_t answers[ANSWER_BYTES];
} Connection;

typedef struct {
    const Bytes *frames;
    int frame_count, stride;
    int window;
    double start, per_second;
    long limit, begun, answered;
} Round;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void sleep_until(double moment)
{
    double left = moment - now();
    if (left > 0)
        usleep(left * 1e6);
}

static int read_frames(const char *path, Bytes frames[MAX_FRAMES])
{
    static uint8_t bytes[MAX_FILE_BYTES];
    FILE *file = fopen(path, "rb");
    if (!file)
        err(1, "%s", path);
    const uint8_t *next = bytes, *end = bytes + fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    int count = 0;
    for (size_t size; count < MAX_FRAMES && (size = whole_frame_size(next, end)); next += size)
        frames[count++] = (Bytes){next, size};
    if (count == 0 || next != end)
        errx(1, "%s must hold 1 to %d whole requests", path, MAX_FRAMES);
    return count;
}

static void send_frame(Link link, Bytes frame)
{
    if (link_send(link, frame) != (ssize_t)frame.size)
        err(1, "send");
}

/* Returns the frame without its length. It lasts until the next call. */
static const uint8_t *receive_frame(Link link)
{
    static uint8_t bytes[4 * FETCH_BYTES];
    if (link_receive(link, (MutableBytes){bytes, LENGTH_BYTES}) != LENGTH_BYTES)
        errx(1, "no answer");
    size_t size = load_int32(bytes);
    if (size > sizeof bytes || link_receive(link, (MutableBytes){bytes, size}) != (ssize_t)size)
        errx(1, "an answer is cut short or too large");
    return bytes;
}

static const uint8_t *after_string(const uint8_t *at)
{
    return at + 2 + load_int16(at);
}

static void check_produce_answer(const uint8_t *answer)
{
    enum { TOPIC_AT = 8, ERROR_AT = 4, PARTITION_BYTES = 30 };
    const uint8_t *count = after_string(answer + TOPIC_AT), *partition = count + 4;
    for (int left = load_int32(count); left > 0; left--, partition += PARTITION_BYTES)
        if (load_int16(partition + ERROR_AT) != 0)
            errx(1, "produce error %d", load_int16(partition + ERROR_AT));
}

/* As a consumer of partition 0 that waits for one byte. */
static void send_fetch(Link link, const char *topic, int64_t offset)
{
    uint8_t request[512], *at = request + LENGTH_BYTES;
    size_t topic_size = strnlen(topic, 249);
    put(&at, 2, FETCH_KEY);
    put(&at, 2, FETCH_VERSION);
    put(&at, 4, 0);    /* correlation id */
    put(&at, 2, 0);    /* client id */
    put(&at, 4, -1);   /* replica id */
    put(&at, 4, 5000); /* longest wait */
    put(&at, 4, 1);    /* least bytes */
    put(&at, 4, FETCH_BYTES);
    put(&at, 1, 0); /* isolation level */
    put(&at, 4, 1); /* topics */
    put(&at, 2, topic_size);
    at = mempcpy(at, topic, topic_size);
    put(&at, 4, 1); /* partitions */
    put(&at, 4, 0); /* partition */
    put(&at, 8, offset);
    put(&at, 4, FETCH_BYTES);
    store_int32(request, at - request - LENGTH_BYTES);
    send_frame(link, (Bytes){request, at - request});
}

/* Returns the bytes of the whole batches received, and moves the offset past them. */
static size_t receive_fetch(Link link, int64_t *offset)
{
    enum { TOPIC_AT = 12, ERROR_AT = 8, SIZE_AT = 30, RECORDS_AT = 34 };
    const uint8_t *partitions = after_string(receive_frame(link) + TOPIC_AT);
    if (load_int16(partitions + ERROR_AT) != 0)
        errx(1, "fetch error %d", load_int16(partitions + ERROR_AT));
    const uint8_t *start = partitions + RECORDS_AT, *end = start + load_int32(partitions + SIZE_AT), *batch = start;
    for (size_t size; (size = whole_frame_size(batch + BATCH_LENGTH_AT, end)); batch += BATCH_LENGTH_AT + size) {
        if (load_int64(batch) != *offset)
            errx(1, "a batch is at the wrong offset");
        *offset += load_int32(batch + BATCH_LAST_DELTA_AT) + 1;
    }
    if (batch == start)
        errx(1, "a fetch came back empty");
    return batch - start;
}

static void take_answers(Round *round, Connection *connection)
{
    for (ssize_t room = 1, got = 1; got == room;) {
        room = ANSWER_BYTES - connection->received;
        got = link_receive(connection->link, (MutableBytes){connection->answers + connection->received, room});
        if (got < 0 && errno == EAGAIN)
            return;
        if (got <= 0)
            errx(1, "the broker closed a connection");
        uint8_t *next = connection->answers, *end = next + connection->received + got;
        for (size_t size; (size = whole_frame_size(next, end)); next += size) {
            check_produce_answer(next + LENGTH_BYTES);
            connection->in_flight--;
            round->answered++;
        }
        connection->received = end - next;
        memmove(connection->answers, next, connection->received);
    }
}

static void fill_window(Round *round, Connection *connection)
{
    while (connection->sent > 0 || (connection->in_flight < round->window && round->begun < round->limit)) {
        Bytes request = round->frames[connection->frame];
        if (round->per_second > 0 && connection->sent == 0)
            sleep_until(round->start + round->begun / round->per_second);
        ssize_t sent =
            link_send(connection->link, (Bytes){request.data + connection->sent, request.size - connection->sent});
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0)
            err(1, "send");
        if (connection->sent == 0) {
            connection->in_flight++;
            round->begun++;
        }
        connection->sent = (connection->sent + sent) % request.size;
        if (connection->sent == 0)
            connection->frame = (connection->frame + round->stride) % round->frame_count;
    }
}

/* Connection i repeats request i, modulo their number. If there are more requests than connections, they share them
 * out. A connection's first is not timed, so that set-up is left out. */
static void produce(Target target, char **arguments)
{
    static Bytes frames[MAX_FRAMES];
    int frame_count = read_frames(arguments[0], frames), count = atoi(arguments[1]), poller = epoll_create1(0);
    Connection *connections = calloc(count, sizeof *connections);
    for (int i = 0; i < count; i++) {
        Connection *connection = &connections[i];
        connection->link = link_dial(target);
        connection->frame = i % frame_count;
        send_frame(connection->link, frames[connection->frame]);
        check_produce_answer(receive_frame(connection->link));
        link_stop_waiting(connection->link);
        epoll_ctl(poller, EPOLL_CTL_ADD, connection->link.socket,
                  &(struct epoll_event){EPOLLIN | EPOLLOUT | EPOLLET, {connection}});
    }

    double seconds = atof(arguments[3]);
    Round round = {frames,
                   frame_count,
                   .stride = frame_count > count ? count : 0,
                   .window = atoi(arguments[2]),
                   .limit = atol(arguments[4]),
                   .per_second = atof(arguments[5]),
                   .start = now()};
    do {
        struct epoll_event events[MAX_EVENTS];
        int ready = epoll_wait(poller, events, MAX_EVENTS, PATIENCE_S * 1000);
        if (ready <= 0)
            errx(1, "no answer");
        if (round.begun > 0 && now() - round.start > seconds)
            round.limit = round.begun;
        for (int i = 0; i < ready; i++) {
            if (events[i].events & EPOLLIN)
                take_answers(&round, events[i].data.ptr);
            fill_window(&round, events[i].data.ptr);
        }
    } while (round.answered < round.begun);
    printf("{\"requests\": %ld, \"untimed\": %d, \"seconds\": %f}\n", round.answered, count, now() - round.start);
    free(connections);
}

static void fetch(Target target, char **arguments)
{
    Link link = link_dial(target);
    int64_t end_offset = atoll(arguments[1]);
    size_t bytes = 0;
    double start = now();
    for (int passes = atoi(arguments[2]); passes > 0; passes--) {
        for (int64_t offset = 0; offset < end_offset;) {
            send_fetch(link, arguments[0], offset);
            bytes += receive_fetch(link, &offset);
        }
    }
    printf("{\"bytes\": %zu, \"seconds\": %f}\n", bytes, now() - start);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* From the producer's send to a waiting consumer's receipt, in a topic that starts empty. One record goes out each
 * millisecond, and only one at a time, so a stall counts once. */
static void latency(Target target, char **arguments)
{
    static Bytes frames[MAX_FRAMES];
    read_frames(arguments[0], frames);
    int count = atoi(arguments[2]);
    Link producer = link_dial(target), consumer = link_dial(target);
    double *microseconds = calloc(count, sizeof *microseconds), start = now();
    int64_t offset = 0;
    for (int i = 0; i < count; i++) {
        send_fetch(consumer, arguments[1], offset);
        sleep_until(start + 1e-3);
        start = now();
        send_frame(producer, frames[0]);
        receive_fetch(consumer, &offset);
        microseconds[i] = (now() - start) * 1e6;
        check_produce_answer(receive_frame(producer));
    }
    qsort(microseconds, count, sizeof *microseconds, ascending);
    printf("{\"p50\": %.0f, \"p99\": %.0f}\n", microseconds[count / 2], microseconds[count * 99 / 100]);
    free(microseconds);
}

/* One write at a time. Prints the milliseconds of each second's slowest, from when it was due. */
static void steady(Target target, char **arguments)
{
    static Bytes frames[MAX_FRAMES];
    read_frames(arguments[0], frames);
    Link link = link_dial(target);
    int seconds = atoi(arguments[1]), per_second = atoi(arguments[2]);
    double start = now();
    for (int second = 0; second < seconds; second++) {
        double slowest = 0;
        for (int i = 0; i < per_second; i++) {
            double due = start + second + (double)i / per_second;
            sleep_until(due);
            send_frame(link, frames[0]);
            check_produce_answer(receive_frame(link));
            double delay = now() - due;
            slowest = delay > slowest ? delay : slowest;
        }
        printf("%s\"%d\": %f", second ? ", " : "{", second, slowest * 1000);
    }
    puts("}");
}

int main(int argc, char **argv)
{
    bool has_tls = argc > 1 && strcmp(argv[1], "--tls") == 0;
    argc -= has_tls;
    argv += has_tls;
    Target target = {argc > 2 ? atoi(argv[2]) : 0, has_tls ? link_new_tls_context() : NULL};
    if (argc == 9 && strcmp(argv[1], "produce") == 0)
        produce(target, argv + 3);
    else if (argc == 6 && strcmp(argv[1], "fetch") == 0)
        fetch(target, argv + 3);
    else if (argc == 6 && strcmp(argv[1], "latency") == 0)
        latency(target, argv + 3);
    else if (argc == 6 && strcmp(argv[1], "steady") == 0)
        steady(target, argv + 3);
    else
        errx(2, "%s", usage);
}
