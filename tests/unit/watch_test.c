#include "base/clock.h"
#include "replica/watch.h"
#include "tests/unit/unit.h"

typedef struct {
    Watch watch;
    int times_reported;
} Counted;

static void count_report(Watch *watch)
{
    CONTAINER_OF(watch, Counted, watch)->times_reported++;
}

/* Whether that would wake the set's sleeper. */
static bool fire(Counted *counted, size_t gained_bytes)
{
    g_auto(WakeupList) wakeups = {0};
    watch_fire(&counted->watch, gained_bytes, &wakeups);
    return wakeups.count > 0;
}

TEST(watch, a_pass_hears_once_of_each_watch_that_fired_and_was_not_cancelled)
{
    WatchSet set;
    watch_set_init(&set);
    Counted busy = {{&set}};
    Counted cancelled = {{&set}};
    fire(&busy, 0);
    fire(&busy, 5);
    fire(&cancelled, 5);
    watch_cancel(&cancelled.watch);

    watch_set_begin_pass(&set, 1, count_report);
    watch_set_begin_pass(&set, 1, count_report);
    ck_assert_int_eq(busy.times_reported, 1);
    ck_assert_int_eq(cancelled.times_reported, 0);
}

TEST(watch, the_sleeper_is_woken_once_when_its_partitions_together_have_gained_enough)
{
    g_autoptr(Wakeup) wakeup = wakeup_new();
    WatchSet set;
    watch_set_init(&set);
    Counted one = {{&set}};
    Counted other = {{&set}};
    watch_set_begin_pass(&set, 100, count_report);

    ck_assert(watch_set_await(&set, 100, wakeup));
    ck_assert(!fire(&one, 99));
    ck_assert(fire(&other, 1));
    ck_assert(!fire(&other, 100));
}

TEST(watch, bytes_that_arrive_between_the_read_and_the_sleep_are_not_missed)
{
    g_autoptr(Wakeup) wakeup = wakeup_new();
    WatchSet set;
    watch_set_init(&set);
    Counted counted = {{&set}};
    watch_set_begin_pass(&set, 10, count_report);

    fire(&counted, 10);
    ck_assert(!watch_set_await(&set, 10, wakeup));

    watch_set_begin_pass(&set, 10, count_report);
    ck_assert(watch_set_await(&set, 10, wakeup));
    watch_set_stop_awaiting(&set);
    ck_assert(!fire(&counted, 10));
}

TEST(watch, changes_of_role_are_always_enough_however_many_there_are)
{
    g_autoptr(Wakeup) wakeup = wakeup_new();
    WatchSet set;
    watch_set_init(&set);
    Counted counted = {{&set}};
    watch_set_begin_pass(&set, INT32_MAX, count_report);

    for (int i = 0; i < 5; i++) {
        fire(&counted, i % 2 ? 2 : WATCH_URGENT);
        ck_assert(!watch_set_await(&set, INT32_MAX, wakeup));
    }
}

TEST(watch, a_watch_leaves_its_partition_once_there_is_nothing_more_to_tell)
{
    ListLink partition;
    list_init(&partition);
    WatchSet set;
    watch_set_init(&set);
    Counted counted = {{&set}};
    watch_set_begin_pass(&set, 10, count_report);
    list_append(&partition, &counted.watch.in_partition);

    fire(&counted, 9);
    ck_assert(!list_is_empty(&partition));
    fire(&counted, 1);
    ck_assert(list_is_empty(&partition));
}

TEST(watch, a_long_list_of_sleepers_is_woken_to_the_last)
{
    Wakeup *sleepers[20];
    WakeupList list = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(sleepers); i++)
        wakeup_list_add(&list, sleepers[i] = wakeup_new());

    wakeup_list_signal(&list);

    int64_t deadline_ms = deadline_after(30000);
    for (size_t i = 0; i < G_N_ELEMENTS(sleepers); i++) {
        wakeup_sleep(sleepers[i], -1, 0, deadline_ms);
        wakeup_unref(sleepers[i]);
    }
    ck_assert_int_lt(monotonic_ms(), deadline_ms);
}
