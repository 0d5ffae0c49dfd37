#include "storage/chores.h"

typedef struct {
    Chores *chores;
    ListLink link;
    Task *task; /* NULL once it has run ahead of its time */
    void *context;
    GDestroyNotify release;
} Chore;

void chores_init(Chores *chores, const char *thread_name)
{
    *chores = (Chores){.scheduler = scheduler_new(thread_name), .lock = MUTEX_INIT(LOCK_LEAF)};
    list_init(&chores->waiting);
}

static void discard(Chore *chore)
{
    mutex_lock(&chore->chores->lock);
    list_unlink(&chore->link);
    mutex_unlock(&chore->chores->lock);
    chore->release(chore->context);
    g_free(chore);
}

static void run(void *context)
{
    Chore *chore = context;
    if (chore->task)
        chore->task(chore->context);
    discard(chore);
}

void chores_add(Chores *chores, int64_t delay_ms, Task *task, void *context, GDestroyNotify release)
{
    Chore *chore = g_new(Chore, 1);
    *chore = (Chore){.chores = chores, .task = task, .context = context, .release = release};
    mutex_lock(&chores->lock);
    list_append(&chores->waiting, &chore->link);
    mutex_unlock(&chores->lock);
    scheduler_after(chores->scheduler, delay_ms, run, chore);
}

void chores_run_all(void *context)
{
    Chores *chores = context;
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    mutex_lock(&chores->lock);
    LIST_FOR_EACH (Chore, chore, &chores->waiting, link)
        if (chore->task)
            g_ptr_array_add(waiting, chore);
    mutex_unlock(&chores->lock);
    /* Only this thread discards them. */
    for (guint i = 0; i < waiting->len; i++) {
        Chore *chore = waiting->pdata[i];
        chore->task(chore->context);
        chore->task = NULL;
    }
}

void chores_hurry(Chores *chores)
{
    scheduler_after(chores->scheduler, 0, chores_run_all, chores);
}

void chores_clear(Chores *chores)
{
    scheduler_free(chores->scheduler);
    LIST_FOR_EACH (Chore, chore, &chores->waiting, link)
        discard(chore);
}
