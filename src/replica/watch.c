#include "replica/watch.h"

void watch_set_init(WatchSet *set)
{
    *set = (WatchSet){.lock = MUTEX_INIT(LOCK_LEAF)};
    list_init(&set->fired);
}

void watch_set_begin_pass(WatchSet *set, size_t min_bytes, void (*on_fired)(Watch *watch))
{
    LOCK_SCOPE(&set->lock);
    set->min_bytes = MAX(min_bytes, 1);
    set->gained_bytes = 0;
    LIST_FOR_EACH (Watch, watch, &set->fired, in_set) {
        list_unlink(&watch->in_set);
        on_fired(watch);
    }
}

bool watch_set_await(WatchSet *set, size_t missing_bytes, Wakeup *wakeup)
{
    LOCK_SCOPE(&set->lock);
    set->missing_bytes = missing_bytes;
    set->sleeper = set->gained_bytes < missing_bytes ? wakeup : NULL;
    return set->sleeper != NULL;
}

void watch_set_stop_awaiting(WatchSet *set)
{
    LOCK_SCOPE(&set->lock);
    set->sleeper = NULL;
}

void watch_fire(Watch *watch, size_t gained_bytes, WakeupList *wakeups)
{
    WatchSet *set = watch->set;
    LOCK_SCOPE(&set->lock);
    if (!list_is_linked(&watch->in_set))
        list_append(&set->fired, &watch->in_set);
    set->gained_bytes = MIN(set->gained_bytes + gained_bytes, WATCH_URGENT);
    if (set->sleeper && set->gained_bytes >= set->missing_bytes)
        wakeup_list_add(wakeups, g_steal_pointer(&set->sleeper));
    /* There is nothing more to tell until the partition is read again, so later appends need not pass by. */
    if (set->gained_bytes >= set->min_bytes)
        list_unlink(&watch->in_partition);
}

void watch_cancel(Watch *watch)
{
    list_unlink(&watch->in_partition);
    LOCK_SCOPE(&watch->set->lock);
    list_unlink(&watch->in_set);
}

static Wakeup **slot(WakeupList *list, size_t index)
{
    return index < G_N_ELEMENTS(list->first) ? &list->first[index]
                                             : (Wakeup **)list->rest.data + (index - G_N_ELEMENTS(list->first));
}

void wakeup_list_add(WakeupList *list, Wakeup *wakeup)
{
    if (list->count > 0 && *slot(list, list->count - 1) == wakeup)
        return;
    if (list->count >= G_N_ELEMENTS(list->first))
        buffer_extend(&list->rest, sizeof(Wakeup *));
    *slot(list, list->count++) = wakeup_ref(wakeup);
}

void wakeup_list_signal(WakeupList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        wakeup_signal(*slot(list, i));
        wakeup_unref(*slot(list, i));
    }
    if (list->rest.data)
        buffer_release(&list->rest);
    list->count = 0;
}
