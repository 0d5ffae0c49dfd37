/* page.h - the status page. It changes nothing, and needs no script and no other file.
 *
 * Threads  Any, with no lock held. It may wait a few seconds for ZooKeeper and other brokers.
 */
#pragma once

#include "http/history.h"
#include "http/observed.h"

typedef struct {
    const char *find; /* only topics and groups with this in their name are listed */
    bool is_live;     /* the browser loads it again every few seconds */
} PageOptions;

void page_write(GString *text, const Observed *observed, History *history, PageOptions options);
