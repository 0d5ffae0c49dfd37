/* kafka_files.h - what in a store's directories would make Kafka refuse to start, or fail a directory.
 *
 * Each returns the first such thing, or NULL. Free it. No store may be open.
 */
#pragma once

/* Kafka recovers segments and indexes after a crash, but no checkpoint. */
char *kafka_files_find_fault_after_crash(const char *const *directories);
/* It trusts everything beside a clean marker. */
char *kafka_files_find_fault_after_stop(const char *const *directories);
