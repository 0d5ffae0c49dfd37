#include "record/details.h"

#include "record/format.h"
#include "record/varint.h"

uint32_t batch_stored_checksum(Bytes batch)
{
    return (uint32_t)load_int32(batch.data + (batch.data[AT_MAGIC] == 2 ? BATCH_AT_CHECKSUM : MESSAGE_AT_CHECKSUM));
}

int32_t batch_record_count(Bytes batch)
{
    return load_int32(batch.data + BATCH_AT_RECORD_COUNT);
}

/* The iterator has checked the lengths. */
static Bytes take_field(Bytes *rest)
{
    int32_t size;
    const uint8_t *end = rest->data + rest->size, *at = varint_read(rest->data, end, &size);
    Bytes field = size < 0 ? (Bytes){0} : (Bytes){at, (size_t)size};
    *rest = (Bytes){at + field.size, (size_t)(end - at) - field.size};
    return field;
}

bool record_next_header(Bytes *headers, Bytes *key, Bytes *value)
{
    if (headers->size == 0)
        return false;
    *key = take_field(headers);
    *value = take_field(headers);
    return true;
}
