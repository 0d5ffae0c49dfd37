#include "storage/tuning.h"

#include "storage/log_store_private.h"

void log_store_retune(LogStore *store, const LogStoreOptions *options)
{
    store->services.producer_id_expiration_ms = options->producer_id_expiration_ms;

    mutex_lock(&store->lock);
    store->options.recovery_threads_per_directory = options->recovery_threads_per_directory;
    store->options.cleaner = options->cleaner;
    Cleaner *cleaner = store->cleaner;
    mutex_unlock(&store->lock);
    if (cleaner)
        cleaner_retune(cleaner, &options->cleaner);
}
