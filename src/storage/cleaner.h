/* cleaner.h - the threads that compact a store's logs, the dirtiest first. */
#pragma once

#include "storage/log_store.h"

typedef struct Cleaner Cleaner;

/* Borrows the store until the stop. */
Cleaner *cleaner_start(LogStore *store, const CleanerOptions *options);

/* If the options differ, the threads are stopped and others started. */
void cleaner_retune(Cleaner *cleaner, const CleanerOptions *options);

/* Abandons the cleanings that are under way, waits for the threads and frees the cleaner. */
void cleaner_stop(Cleaner *cleaner);
