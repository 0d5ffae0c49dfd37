#include "record/compress.h"

#include <lz4.h>
#include <lz4hc.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "base/invariant.h"
#include "record/framing.h"

#define SNAPPY_BLOCK_BYTES (32 * KIB)
#define LZ4_BLOCK_BYTES (64 * KIB)

enum {
    GZIP_WINDOW_BITS = 15 + 16, /* the largest window, with a gzip header */
    GZIP_MEMORY_LEVEL = 8,
    LZ4_FAST_LEVEL = 9, /* Kafka's default, by which it means the fast compressor */
};

static void encode_gzip(Buffer *output, int level, Bytes plain)
{
    z_stream stream = {.next_in = (uint8_t *)plain.data, .avail_in = (uInt)plain.size};
    int result = deflateInit2(&stream, level == DEFAULT_LEVEL ? Z_DEFAULT_COMPRESSION : level, Z_DEFLATED,
                              GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    INVARIANT(result == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, plain.size);
    stream.next_out = buffer_reserve(output, stream.avail_out);
    result = deflate(&stream, Z_FINISH);
    INVARIANT(result == Z_STREAM_END);
    output->size += stream.total_out;
    deflateEnd(&stream);
}

static void encode_snappy(Buffer *output, Bytes plain)
{
    buffer_append(output, XERIAL_HEADER, sizeof XERIAL_HEADER);
    for (size_t done = 0; done < plain.size; done += SNAPPY_BLOCK_BYTES) {
        size_t size = MIN(plain.size - done, SNAPPY_BLOCK_BYTES), packed_size = snappy_max_compressed_length(size);
        uint8_t *length = buffer_reserve(output, sizeof(int32_t) + packed_size);
        snappy_status status =
            snappy_compress((const char *)plain.data + done, size, (char *)length + sizeof(int32_t), &packed_size);
        INVARIANT(status == SNAPPY_OK);
        store_int32(length, (int32_t)packed_size);
        output->size += sizeof(int32_t) + packed_size;
    }
}

static void encode_lz4_block(Buffer *output, int level, const char *plain, int size)
{
    uint8_t *length = buffer_reserve(output, sizeof(uint32_t) + (size_t)size);
    char *block = (char *)length + sizeof(uint32_t);
    int packed_size = level == DEFAULT_LEVEL || level == LZ4_FAST_LEVEL
                          ? LZ4_compress_default(plain, block, size, size - 1)
                          : LZ4_compress_HC(plain, block, size, size - 1, level);
    bool shrank = packed_size > 0;
    if (!shrank)
        memcpy(block, plain, (size_t)size);
    store_little_endian32(length, shrank ? (uint32_t)packed_size : (uint32_t)size | LZ4_BLOCK_IS_STORED);
    output->size += sizeof(uint32_t) + (size_t)(shrank ? packed_size : size);
}

static void encode_lz4(Buffer *output, int level, int8_t magic, Bytes plain)
{
    uint8_t *frame = buffer_extend(output, sizeof LZ4_SIGNATURE + 3);
    uint8_t *descriptor = mempcpy(frame, LZ4_SIGNATURE, sizeof LZ4_SIGNATURE);
    descriptor[0] = LZ4_FLAGS_REQUIRED;
    descriptor[1] = LZ4_BLOCKS_OF_64_KIB;
    descriptor[2] = lz4_header_checksum(frame, descriptor + 2, magic);
    for (size_t done = 0; done < plain.size; done += LZ4_BLOCK_BYTES)
        encode_lz4_block(output, level, (const char *)plain.data + done, (int)MIN(plain.size - done, LZ4_BLOCK_BYTES));
    store_little_endian32(buffer_extend(output, sizeof(uint32_t)), 0);
}

static void encode_zstd(Buffer *output, int level, Bytes plain)
{
    size_t room = ZSTD_compressBound(plain.size);
    size_t size = ZSTD_compress(buffer_reserve(output, room), room, plain.data, plain.size, level);
    INVARIANT(!ZSTD_isError(size));
    output->size += size;
}

void compress_into(Buffer *output, Codec codec, int level, int8_t magic, Bytes plain)
{
    switch (codec) {
    case CODEC_NONE:
        buffer_append(output, plain.data, plain.size);
        break;
    case CODEC_GZIP:
        encode_gzip(output, level, plain);
        break;
    case CODEC_SNAPPY:
        encode_snappy(output, plain);
        break;
    case CODEC_LZ4:
        encode_lz4(output, level, magic, plain);
        break;
    case CODEC_ZSTD:
        encode_zstd(output, level, plain);
        break;
    }
}
