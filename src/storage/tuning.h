/* tuning.h - the options of a store that may change after it is opened. */
#pragma once

#include "storage/log_store.h"

/* Takes the cleaner's options, the expiry of producers and the threads for recovery, and ignores the rest. A change to
 * the first abandons the cleanings that are under way. One thread at a time, with no lock held, before the close. */
void log_store_retune(LogStore *store, const LogStoreOptions *options);
