/* floor.c - the least that a broker with a thread for each connection can do for the requests that load.c sends.
 *
 * For Produce it checks the CRC, decompresses, walks the records, appends each batch with one pwrite and answers.
 * For Fetch it waits for the offset and sends the bytes. It keeps no index, producer state or metrics, and it trusts
 * its client: it is a yardstick, not a broker. It listens on 127.0.0.1 only, and its files have no names.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <zstd.h>

#include "wire.h"

enum { TOPICS = 2, PARTITIONS = 64, BUFFER_BYTES = 4 << 20, SMALL_SLICE_BYTES = 4096, BACKLOG = 4096 };
enum { GZIP = 1, LZ4 = 3, ZSTD = 4, CODEC_BITS = 7 };

/* Topics are named "0" and "1", so a name takes three bytes, and the count of partitions follows it. */
enum { TOPIC_DIGIT_AT = 2, PARTITION_COUNT_AT = 3, TOPIC_BYTES = 7 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t grown;
    int file;
    int64_t end_offset, bytes;
    int64_t records_per_batch, batch_bytes; /* one batch is repeated, so an offset gives its position */
} Log;

typedef struct {
    int socket;
    LZ4F_dctx *lz4;
    ZSTD_DCtx *zstd;
    struct inflate_state gzip;
    uint8_t requests[BUFFER_BYTES], answers[BUFFER_BYTES], plain[BUFFER_BYTES];
} Connection;

static Log logs[TOPICS][PARTITIONS];

static Log *log_of(const uint8_t *topic, int partition)
{
    return &logs[topic[TOPIC_DIGIT_AT] - '0'][partition];
}

static int64_t take_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        value |= (uint64_t)(**at & 127) << shift;
        if (!(*(*at)++ & 128))
            return (value >> 1) ^ -(value & 1);
    }
}

static const uint8_t *decompress(Connection *connection, int codec, uint8_t *bytes, size_t size)
{
    size_t room = BUFFER_BYTES;
    if (codec == LZ4) {
        if (!connection->lz4)
            LZ4F_createDecompressionContext(&connection->lz4, LZ4F_VERSION);
        if (LZ4F_decompress(connection->lz4, connection->plain, &room, bytes, &size, NULL) != 0)
            errx(1, "bad lz4");
    } else if (codec == ZSTD) {
        if (!connection->zstd)
            connection->zstd = ZSTD_createDCtx();
        if (ZSTD_isError(ZSTD_decompressDCtx(connection->zstd, connection->plain, room, bytes, size)))
            errx(1, "bad zstd");
    } else if (codec == GZIP) {
        struct inflate_state *gzip = &connection->gzip;
        isal_inflate_init(gzip);
        gzip->crc_flag = ISAL_GZIP;
        gzip->next_in = bytes;
        gzip->avail_in = size;
        gzip->next_out = connection->plain;
        gzip->avail_out = room;
        if (isal_inflate_stateless(gzip) != 0)
            errx(1, "bad gzip");
    }
    return codec ? connection->plain : bytes;
}

static void validate(Connection *connection, uint8_t *batch, int size)
{
    uint32_t crc = ~crc32_iscsi(batch + BATCH_ATTRIBUTES_AT, size - BATCH_ATTRIBUTES_AT, ~0u);
    if (crc != (uint32_t)load_int32(batch + BATCH_CRC_AT))
        errx(1, "a bad CRC");
    int codec = load_int16(batch + BATCH_ATTRIBUTES_AT) & CODEC_BITS;
    const uint8_t *record = decompress(connection, codec, batch + BATCH_RECORDS_AT, size - BATCH_RECORDS_AT);
    for (int i = 0, count = load_int32(batch + BATCH_COUNT_AT); i < count; i++) {
        int64_t length = take_varint(&record);
        const uint8_t *field = record + 1;
        take_varint(&field); /* the timestamp */
        if (take_varint(&field) != i)
            errx(1, "a bad offset delta");
        record += length;
    }
}

static int64_t append(Log *log, uint8_t *batch, int size)
{
    pthread_mutex_lock(&log->lock);
    int64_t offset = log->end_offset;
    store_int64(batch, offset);
    if (pwrite(log->file, batch, size, log->bytes) != size)
        err(1, "pwrite");
    log->records_per_batch = load_int32(batch + BATCH_COUNT_AT);
    log->batch_bytes = size;
    log->end_offset += log->records_per_batch;
    log->bytes += size;
    pthread_mutex_unlock(&log->lock);
    pthread_cond_broadcast(&log->grown);
    return offset;
}

/* Takes the request without its length, writes the answer at `answer`, and returns the answer's end. */
static uint8_t *produce(Connection *connection, uint8_t *request, uint8_t *answer)
{
    enum { TOPIC_AT = 22, SIZE_AT = 4, BATCH_AT = 8 };
    uint8_t *topic = request + TOPIC_AT, *partition = topic + TOPIC_BYTES, *out = answer + LENGTH_BYTES;
    put(&out, 4, 0); /* correlation id */
    put(&out, 4, 1); /* topics */
    out = mempcpy(out, topic, TOPIC_BYTES);
    for (int left = load_int32(topic + PARTITION_COUNT_AT); left > 0; left--) {
        int index = load_int32(partition), size = load_int32(partition + SIZE_AT);
        validate(connection, partition + BATCH_AT, size);
        put(&out, 4, index);
        put(&out, 2, 0); /* error */
        put(&out, 8, append(log_of(topic, index), partition + BATCH_AT, size));
        put(&out, 8, -1); /* append time */
        put(&out, 8, 0);  /* start offset */
        partition += BATCH_AT + size;
    }
    put(&out, 4, 0); /* throttle time */
    store_int32(answer, out - answer - LENGTH_BYTES);
    return out;
}

/* Sends the answer up to `end`, and then the slice. */
static void send_with_slice(Connection *connection, uint8_t *end, int file, off_t position, int64_t size)
{
    if (size <= SMALL_SLICE_BYTES) {
        end += pread(file, end, size, position);
        size = 0;
    }
    if (send(connection->socket, connection->answers, end - connection->answers, size ? MSG_MORE : 0) < 0)
        err(1, "send");
    for (ssize_t sent; size > 0; size -= sent)
        if ((sent = sendfile(connection->socket, file, &position, size)) <= 0)
            err(1, "sendfile");
}

static void fetch(Connection *connection, const uint8_t *request)
{
    enum { TOPIC_AT = 31, OFFSET_AT = TOPIC_AT + TOPIC_BYTES + 4 };
    Log *log = log_of(request + TOPIC_AT, 0);
    int64_t offset = load_int64(request + OFFSET_AT);
    pthread_mutex_lock(&log->lock);
    while (log->end_offset <= offset)
        pthread_cond_wait(&log->grown, &log->lock);
    off_t position = offset / log->records_per_batch * log->batch_bytes;
    int64_t size = MIN(log->bytes - position, FETCH_BYTES), end_offset = log->end_offset;
    pthread_mutex_unlock(&log->lock);

    uint8_t *out = connection->answers + LENGTH_BYTES;
    put(&out, 4, 0); /* correlation id */
    put(&out, 4, 0); /* throttle time */
    put(&out, 4, 1); /* topics */
    out = mempcpy(out, request + TOPIC_AT, TOPIC_BYTES);
    put(&out, 4, 0);          /* partition */
    put(&out, 2, 0);          /* error */
    put(&out, 8, end_offset); /* high watermark */
    put(&out, 8, end_offset); /* last stable offset */
    put(&out, 4, -1);         /* aborted transactions */
    put(&out, 4, size);
    store_int32(connection->answers, out - connection->answers - LENGTH_BYTES + size);
    send_with_slice(connection, out, log->file, position, size);
}

static void *serve(void *argument)
{
    Connection *connection = argument;
    ssize_t held = 0, got;
    while ((got = recv(connection->socket, connection->requests + held, BUFFER_BYTES - held, 0)) > 0) {
        uint8_t *next = connection->requests, *end = next + held + got, *out = connection->answers;
        for (size_t size; (size = whole_frame_size(next, end)); next += size) {
            if (load_int16(next + LENGTH_BYTES) == PRODUCE_KEY)
                out = produce(connection, next + LENGTH_BYTES, out);
            else
                fetch(connection, next + LENGTH_BYTES);
        }
        if (out > connection->answers &&
            send(connection->socket, connection->answers, out - connection->answers, 0) < 0)
            err(1, "send");
        held = end - next;
        if (next > connection->requests)
            memmove(connection->requests, next, held);
    }
    return NULL;
}

/* Nothing is closed or freed: each process serves one measurement. */
int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: bench-floor PORT DIRECTORY");
    for (int i = 0; i < TOPICS * PARTITIONS; i++)
        if ((logs[i / PARTITIONS][i % PARTITIONS].file = open(argv[2], O_TMPFILE | O_RDWR, 0600)) < 0)
            err(1, "%s", argv[2]);

    struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 || listen(listener, BACKLOG) != 0)
        err(1, "listen");
    for (pthread_t thread;;) {
        Connection *connection = calloc(1, sizeof *connection);
        if (!connection || (connection->socket = accept(listener, NULL, NULL)) < 0 ||
            pthread_create(&thread, NULL, serve, connection) != 0)
            err(1, "accept");
    }
}
