#include <fcntl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/logging.h"
#include "base/pool.h"
#include "base/scheduler.h"
#include "base/uuid.h"
#include "base/wakeup.h"
#include "tests/unit/unit.h"

TEST(base, keys_that_collide_for_glib_or_in_another_process_do_not_here)
{
    guint before = text_key_hash("Ab");
    hashes_randomize();
    ck_assert_uint_ne(text_key_hash("Ab"), before);
    ck_assert_uint_eq(g_str_hash("Ab"), g_str_hash("BA"));
    ck_assert_uint_ne(text_key_hash("Ab"), text_key_hash("BA"));
    ck_assert_uint_ne(int64_key_hash(&(int64_t){1}), int64_key_hash(&(int64_t){(int64_t)1 << 32 | 1}));
}

TEST(base, arena_memory_is_zeroed_again_after_a_reset)
{
    g_auto(Arena) arena = {0};
    for (size_t size = 1; size < MIB; size *= 3) {
        uint8_t *memory = arena_alloc(&arena, size);
        ck_assert_uint_eq(memory[0] | memory[size - 1], 0);
        memset(memory, 0xff, size);
        arena_reset(&arena);
    }
}

static void append_a(void *text)
{
    g_string_append_c(text, 'a');
}

static void append_b(void *text)
{
    g_string_append_c(text, 'b');
}

TEST(base, arena_cleanups_run_once_and_latest_first)
{
    g_autoptr(GString) order = g_string_new("");
    Arena arena = {0};
    arena_defer(&arena, append_a, order);
    arena_defer(&arena, append_b, order);
    arena_reset(&arena);
    arena_release(&arena);
    ck_assert_str_eq(order->str, "ba");
}

TEST(base, a_buffer_keeps_its_bytes_as_it_grows)
{
    g_auto(Buffer) buffer = {0};
    for (int32_t i = 0; i < 100000; i++)
        store_int32(buffer_extend(&buffer, 4), i);
    ck_assert_uint_eq(buffer.size, 400000);
    ck_assert_int_eq(load_int32(buffer.data + 4), 1);
    ck_assert_int_eq(load_int32(buffer.data + buffer.size - 4), 99999);
}

TEST(base, the_pool_hands_a_block_out_again)
{
    MutableBytes first = pool_take(5000);
    ck_assert_uint_eq(first.size, 8192);
    pool_give(first);
    MutableBytes second = pool_take(8192);
    ck_assert_ptr_eq(second.data, first.data);
    pool_give(second);
}

TEST(base, uuids_use_kafkas_text_form)
{
    Uuid uuid = {{0xfb, 0xff, [15] = 1}}, parsed;
    ck_assert_int_eq(strcmp(uuid_format(uuid).text, "-_8AAAAAAAAAAAAAAAAAAQ"), 0);
    ck_assert(uuid_parse("-_8AAAAAAAAAAAAAAAAAAQ", &parsed) && uuid_equal(parsed, uuid));
    ck_assert(!uuid_parse("+/8AAAAAAAAAAAAAAAAAAQ", &parsed));
    ck_assert(!uuid_parse("short", &parsed));
}

TEST(base, a_log_line_cannot_be_forged_and_a_flood_is_cut_off)
{
    g_autofree char *path = g_build_filename(unit_directory(), "log", NULL);
    int descriptor = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    logging_configure(descriptor, LEVEL_INFO);
    for (int i = 0; i < 1000; i++)
        LOG_LIMITED(LEVEL_WARN, "client %s", "x\n[forged] INFO");
    close(descriptor);

    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), LOG_LIMIT_LINES);
    ck_assert(g_str_has_suffix(lines[0], "] WARN client x\\x0a[forged] INFO"));
}

static void signal_wakeup(void *wakeup)
{
    wakeup_signal(wakeup);
}

TEST(base, tasks_run_in_the_order_they_are_due_and_can_wake_a_sleeper)
{
    g_autoptr(GString) order = g_string_new("");
    g_autoptr(Wakeup) done = wakeup_new();
    Scheduler *scheduler = scheduler_new("test");
    scheduler_after(scheduler, NO_DEADLINE, append_b, order);
    scheduler_after(scheduler, 0, append_a, order);
    scheduler_after(scheduler, 5, append_b, order);
    scheduler_after(scheduler, 10, signal_wakeup, done);
    wakeup_sleep(done, -1, 0, NO_DEADLINE);
    scheduler_free(scheduler);
    ck_assert_str_eq(order->str, "ab");
}
