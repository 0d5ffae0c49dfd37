/* Each codec decodes all of its input in one go, straight into the slot's buffer, or says that this is too small; the
 * buffer then grows and the codec starts again. Streaming would copy everything through a window instead. */
#include "record/decompress.h"

#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/invariant.h"
#include "base/lock.h"
#include "record/framing.h"

enum { SLOT_COUNT = 8, EXPECTED_RATIO = 8, LARGE_SLOT_GROWTH = 8 };
#define SMALLEST_BUFFER (128 * KIB)
#define LARGEST_KEPT_BUFFER (2 * MIB)

struct Decompressor {
    bool is_taken;
    Buffer output;
    struct inflate_state *gzip;
    ZSTD_DCtx *zstd;
};

static Mutex lock = {PTHREAD_MUTEX_INITIALIZER, LOCK_POOL};
static Condition released = {PTHREAD_COND_INITIALIZER};
static Decompressor slots[SLOT_COUNT];
static Condition large_released = {PTHREAD_COND_INITIALIZER};
static Decompressor large_slot;

Decompressor *decompressor_acquire(void)
{
    LOCK_SCOPE(&lock);
    for (;; condition_wait(&released, &lock, NO_DEADLINE)) {
        /* The first free slot, so that the later ones cost nothing until the load calls for them. */
        for (Decompressor *slot = slots; slot < slots + SLOT_COUNT; slot++) {
            if (!slot->is_taken) {
                slot->is_taken = true;
                return slot;
            }
        }
    }
}

Decompressor *decompressor_acquire_large(void)
{
    LOCK_SCOPE(&lock);
    while (large_slot.is_taken)
        condition_wait(&large_released, &lock, NO_DEADLINE);
    large_slot.is_taken = true;
    return &large_slot;
}

void decompressor_release(Decompressor *decompressor)
{
    if (decompressor->output.capacity > LARGEST_KEPT_BUFFER)
        buffer_release(&decompressor->output);
    LOCK_SCOPE(&lock);
    decompressor->is_taken = false;
    condition_signal(decompressor == &large_slot ? &large_released : &released);
}

static uint8_t *end_of(const Buffer *output)
{
    return output->data + output->size;
}

static size_t room_in(const Buffer *output)
{
    return output->capacity - output->size;
}

/* Takes the first `size` bytes off `input`. NULL if it is shorter. */
static const uint8_t *take(Bytes *input, size_t size)
{
    if (input->size < size)
        return NULL;
    *input = (Bytes){input->data + size, input->size - size};
    return input->data - size;
}

static bool starts_with(Bytes input, const void *prefix, size_t size)
{
    return input.size >= size && memcmp(input.data, prefix, size) == 0;
}

/* Reads every member, and ignores other bytes after them, as Java does. */
static DecompressStatus decode_gzip(Decompressor *decompressor, Bytes input)
{
    if (!decompressor->gzip)
        decompressor->gzip = g_new0(struct inflate_state, 1);
    struct inflate_state *state = decompressor->gzip;
    Buffer *output = &decompressor->output;
    do {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
        state->next_in = (uint8_t *)input.data;
        state->avail_in = (uint32_t)input.size;
        state->next_out = end_of(output);
        state->avail_out = (uint32_t)room_in(output);
        int result = isal_inflate_stateless(state);
        if (result != ISAL_DECOMP_OK)
            return result == ISAL_OUT_OVERFLOW ? DECOMPRESS_TOO_LARGE : DECOMPRESS_CORRUPT;
        output->size = (size_t)(state->next_out - output->data);
        input = (Bytes){state->next_in, state->avail_in};
    } while (starts_with(input, "\x1f\x8b", 2));
    return DECOMPRESS_OK;
}

static DecompressStatus decode_snappy_block(Bytes block, Buffer *output)
{
    size_t size = room_in(output);
    snappy_status status = snappy_uncompress((const char *)block.data, block.size, (char *)end_of(output), &size);
    if (status == SNAPPY_OK) {
        output->size += size;
        return DECOMPRESS_OK;
    }
    /* A block begins with its size, which is no reason to find more room unless the rest bears it out. */
    bool needs_room = status == SNAPPY_BUFFER_TOO_SMALL &&
                      snappy_validate_compressed_buffer((const char *)block.data, block.size) == SNAPPY_OK;
    return needs_room ? DECOMPRESS_TOO_LARGE : DECOMPRESS_CORRUPT;
}

static DecompressStatus decode_snappy(Bytes input, Buffer *output)
{
    if (!starts_with(input, XERIAL_HEADER, XERIAL_SIGNATURE_BYTES))
        return decode_snappy_block(input, output);
    DecompressStatus status = DECOMPRESS_OK;
    while (status == DECOMPRESS_OK && input.size > 0) {
        if (starts_with(input, XERIAL_HEADER, XERIAL_SIGNATURE_BYTES)) { /* One stream may follow another. */
            if (!take(&input, sizeof XERIAL_HEADER))
                return DECOMPRESS_CORRUPT;
            continue;
        }
        const uint8_t *length = take(&input, sizeof(int32_t));
        Bytes block = {.size = length ? (uint32_t)load_int32(length) : 0};
        if (!length || !(block.data = take(&input, block.size)))
            return DECOMPRESS_CORRUPT;
        status = decode_snappy_block(block, output);
    }
    return status;
}

typedef struct {
    uint8_t flags;
    size_t max_block_bytes;
} Lz4Frame;

/* Accepts only what the Java client can read, which is less than liblz4 can. */
static bool read_lz4_header(Bytes *input, int8_t magic, Lz4Frame *frame)
{
    const uint8_t *start = take(input, sizeof LZ4_SIGNATURE + 2);
    if (!start || memcmp(start, LZ4_SIGNATURE, sizeof LZ4_SIGNATURE) != 0)
        return false;
    uint8_t flags = start[sizeof LZ4_SIGNATURE], block_code = start[sizeof LZ4_SIGNATURE + 1];
    int optional = LZ4_FLAG_CONTENT_CHECKSUM | LZ4_FLAG_CONTENT_SIZE | LZ4_FLAG_BLOCK_CHECKSUM;
    if ((flags & ~optional) != LZ4_FLAGS_REQUIRED || (block_code & ~0x30) != LZ4_BLOCKS_OF_64_KIB)
        return false;
    if ((flags & LZ4_FLAG_CONTENT_SIZE) && !take(input, sizeof(uint64_t)))
        return false;
    *frame = (Lz4Frame){flags, (size_t)1 << (8 + 2 * (block_code >> 4))};
    const uint8_t *checksum = take(input, 1);
    return checksum && (magic == 0 || *checksum == lz4_header_checksum(start, checksum, magic));
}

static DecompressStatus decode_lz4_block(const Lz4Frame *frame, Bytes block, bool is_stored, Buffer *output)
{
    size_t room = MIN(room_in(output), frame->max_block_bytes);
    int size = -1;
    if (!is_stored) {
        size = LZ4_decompress_safe((const char *)block.data, (char *)end_of(output), (int)block.size, (int)room);
    } else if (block.size <= room) {
        memcpy(end_of(output), block.data, block.size);
        size = (int)block.size;
    }
    if (size < 0)
        return room < frame->max_block_bytes ? DECOMPRESS_TOO_LARGE : DECOMPRESS_CORRUPT;
    output->size += (size_t)size;
    return DECOMPRESS_OK;
}

static DecompressStatus decode_lz4(Bytes input, int8_t magic, Buffer *output)
{
    Lz4Frame frame;
    if (!read_lz4_header(&input, magic, &frame))
        return DECOMPRESS_CORRUPT;
    for (const uint8_t *length; (length = take(&input, sizeof(uint32_t)));) {
        uint32_t word = load_little_endian32(length);
        Bytes block = {.size = word & ~LZ4_BLOCK_IS_STORED};
        if (block.size == 0) {
            bool is_whole = !(frame.flags & LZ4_FLAG_CONTENT_CHECKSUM) || take(&input, sizeof(uint32_t));
            return is_whole ? DECOMPRESS_OK : DECOMPRESS_CORRUPT;
        }
        if (block.size > frame.max_block_bytes || !(block.data = take(&input, block.size)))
            return DECOMPRESS_CORRUPT;
        if (frame.flags & LZ4_FLAG_BLOCK_CHECKSUM) {
            const uint8_t *checksum = take(&input, sizeof(uint32_t));
            if (!checksum || load_little_endian32(checksum) != XXH32(block.data, block.size, 0))
                return DECOMPRESS_CORRUPT;
        }
        DecompressStatus status = decode_lz4_block(&frame, block, word & LZ4_BLOCK_IS_STORED, output);
        if (status != DECOMPRESS_OK)
            return status;
    }
    return DECOMPRESS_CORRUPT;
}

/* We need no window, but consumers stream, and refuse a frame whose window exceeds 128 MiB. */
static bool zstd_window_is_usable(Bytes frame)
{
    enum { AT_FLAGS = 4, AT_WINDOW = 5, FLAG_NO_WINDOW = 0x20, WINDOW_OF_128_MIB = (27 - 10) << 3 };
    return load_little_endian32(frame.data) != ZSTD_MAGICNUMBER || (frame.data[AT_FLAGS] & FLAG_NO_WINDOW) ||
           frame.data[AT_WINDOW] <= WINDOW_OF_128_MIB;
}

static DecompressStatus decode_zstd(Decompressor *decompressor, Bytes input)
{
    if (!decompressor->zstd)
        decompressor->zstd = ZSTD_createDCtx();
    INVARIANT(decompressor->zstd);
    Buffer *output = &decompressor->output;
    while (input.size > 0) {
        Bytes frame = {.size = ZSTD_findFrameCompressedSize(input.data, input.size)};
        if (ZSTD_isError(frame.size) || !(frame.data = take(&input, frame.size)) || !zstd_window_is_usable(frame))
            return DECOMPRESS_CORRUPT;
        size_t size = ZSTD_decompressDCtx(decompressor->zstd, end_of(output), room_in(output), frame.data, frame.size);
        if (ZSTD_isError(size))
            return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? DECOMPRESS_TOO_LARGE : DECOMPRESS_CORRUPT;
        output->size += size;
    }
    return DECOMPRESS_OK;
}

static DecompressStatus decode(Decompressor *decompressor, Codec codec, int8_t magic, Bytes input)
{
    switch (codec) {
    case CODEC_GZIP:
        return decode_gzip(decompressor, input);
    case CODEC_SNAPPY:
        return decode_snappy(input, &decompressor->output);
    case CODEC_LZ4:
        return decode_lz4(input, magic, &decompressor->output);
    case CODEC_ZSTD:
        return decode_zstd(decompressor, input);
    case CODEC_NONE:
        break;
    }
    UNREACHABLE();
}

DecompressStatus decompress(Decompressor *decompressor, Codec codec, int8_t magic, Bytes packed, Bytes *plain)
{
    Buffer *output = &decompressor->output;
    bool is_large = decompressor == &large_slot;
    size_t limit = is_large ? MAX_DECOMPRESSED_BYTES : USUAL_SLOT_BYTES, growth = is_large ? LARGE_SLOT_GROWTH : 2;
    size_t wanted = MAX(packed.size * EXPECTED_RATIO, is_large ? 2 * USUAL_SLOT_BYTES : SMALLEST_BUFFER);
    for (;; wanted = growth * output->capacity) {
        output->size = 0;
        wanted = MIN(wanted, limit);
        if (output->capacity < wanted)
            buffer_grow(output, wanted);
        DecompressStatus status = decode(decompressor, codec, magic, packed);
        if (status != DECOMPRESS_TOO_LARGE || output->capacity >= limit) {
            *plain = buffer_bytes(output);
            return status;
        }
    }
}
