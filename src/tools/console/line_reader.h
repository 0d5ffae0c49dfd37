/* line_reader.h - lines of standard input, read in large pieces. Only '\n' ends a line; every other byte is data. */
#pragma once

#include "base/buffer.h"
#include "base/str.h"

typedef struct {
    size_t max_line_bytes;
    int64_t line_number; /* of the latest line */

    Buffer pending;
    size_t start, searched; /* positions in `pending` */
    bool is_skipping, has_ended;
} LineReader;

typedef enum {
    LINE_READ,
    LINE_TOO_LONG, /* it is skipped */
    LINE_NOT_YET,  /* no whole line came of waiting or reading once */
    LINE_END,
    LINE_FAILED, /* see errno */
} LineStatus;

/* `line` lasts until the next call. */
LineStatus line_reader_next(LineReader *reader, int timeout_ms, Str *line);
void line_reader_clear(LineReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineReader, line_reader_clear)
