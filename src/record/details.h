/* details.h - the fields of batches and records that commands show, and that a broker never needs by themselves. */
#pragma once

#include "record/iterator.h"

/* `batch` starts with a header that reads. The checksum is the stored one, right or wrong. */
uint32_t batch_stored_checksum(Bytes batch);
/* For format 2. */
int32_t batch_record_count(Bytes batch);

/* Takes the next header off `headers`, which starts as those of a record from an iterator. False at their end. */
bool record_next_header(Bytes *headers, Bytes *key, Bytes *value);
