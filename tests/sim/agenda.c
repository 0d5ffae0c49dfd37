#include "tests/sim/agenda.h"

#include <glib.h>

typedef struct {
    int64_t due_ms;
    Happening *happening;
    void *subject;
} Entry;

static GArray *entries; /* the next is the last */
static int64_t now_ms;

void agenda_reset(void)
{
    g_clear_pointer(&entries, g_array_unref);
    entries = g_array_new(false, false, sizeof(Entry));
    now_ms = 0;
}

int64_t agenda_now_ms(void)
{
    return now_ms;
}

void agenda_after(int64_t delay_ms, Happening *happening, void *subject)
{
    Entry entry = {now_ms + delay_ms, happening, subject};
    guint place = entries->len;
    while (place > 0 && g_array_index(entries, Entry, place - 1).due_ms <= entry.due_ms)
        place--;
    g_array_insert_val(entries, place, entry);
}

bool agenda_step(int64_t limit_ms)
{
    if (entries->len == 0 || g_array_index(entries, Entry, entries->len - 1).due_ms > limit_ms) {
        now_ms = limit_ms;
        return false;
    }
    Entry next = g_array_index(entries, Entry, entries->len - 1);
    g_array_set_size(entries, entries->len - 1);
    now_ms = next.due_ms;
    next.happening(next.subject);
    return true;
}
