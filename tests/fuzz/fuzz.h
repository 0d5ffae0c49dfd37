/* fuzz.h - what the fuzz targets share. A target is a list of related parsers, and an input's first byte picks one.
 *
 * A broken promise is an INVARIANT, which aborts, as a sanitizer's report does.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/invariant.h"
#include "config/broker_config.h"

typedef void Parser(Arena *arena, Bytes input);

/* Each ends with NULL. Add to the end, since the corpora and seeds.py name parsers by position. */
extern Parser *const command_parsers[];
extern Parser *const log_parsers[];
extern Parser *const message_parsers[];
extern Parser *const record_parsers[];
extern Parser *const sasl_parsers[];
extern Parser *const secret_parsers[];
extern Parser *const setting_parsers[];
extern Parser *const znode_parsers[];

typedef struct {
    const char *name; /* and that of its folder in corpus/ */
    Parser *const *parsers;
} Target;

/* Ends with {0}. */
extern const Target targets[];

void fuzz_set_up(void);
void fuzz_run(const Target *target, Bytes input);

/* Whether a call that takes `error` succeeds. It must explain itself if it does not, and only then. */
#define SUCCEEDS(call)                       \
    ({                                       \
        g_autoptr(GError) explained_ = NULL; \
        GError **error = &explained_;        \
        bool succeeded_ = (call);            \
        INVARIANT(succeeded_ == !*error);    \
        succeeded_;                          \
    })

/* 0 once the input is used up. */
uint8_t take_byte(Bytes *input);

/* Up to the next line that is "%%". Each is a copy of its exact size, so that an overrun is seen. */
MutableBytes take_part(Arena *arena, Bytes *input);
Str take_str(Arena *arena, Bytes *input);
char *take_text(Arena *arena, Bytes *input);

/* Empty if the part does not parse. */
Properties *take_properties(Arena *arena, Bytes *input);

/* Takes the next whole entry of a log off `rest`. */
bool take_batch(Bytes *rest, Bytes *batch);

/* Corrects the checksum of each entry, which a mutation almost never leaves right. */
void seal_batches(MutableBytes batches);

bool same_bytes(Bytes a, Bytes b);

/* In a folder that is emptied after each input. */
const char *scratch_path(Arena *arena, const char *name);
const char *scratch_file(Arena *arena, const char *name, Bytes content);

/* Of a broker whose log directory is that folder. */
const BrokerConfig *scratch_config(Arena *arena);
