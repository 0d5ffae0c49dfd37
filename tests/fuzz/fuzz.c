#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "base/logging.h"
#include "record/batch.h"

#define SEPARATOR "\n%%\n"

const Target targets[] = {
    {"commands", command_parsers}, {"log", log_parsers},      {"messages", message_parsers},
    {"records", record_parsers},   {"sasl", sasl_parsers},    {"secrets", secret_parsers},
    {"settings", setting_parsers}, {"znodes", znode_parsers}, {0},
};

static char *scratch;

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

const char *scratch_path(Arena *arena, const char *name)
{
    if (!scratch)
        scratch = g_dir_make_tmp("odradek-fuzz-XXXXXX", NULL);
    INVARIANT(scratch);
    return arena_printf(arena, "%s/%s", scratch, name).data;
}

const char *scratch_file(Arena *arena, const char *name, Bytes content)
{
    const char *path = scratch_path(arena, name);
    INVARIANT(g_file_set_contents_full(path, (const char *)content.data, (gssize)content.size, G_FILE_SET_CONTENTS_NONE,
                                       0600, NULL));
    return path;
}

const BrokerConfig *scratch_config(Arena *arena)
{
    g_autoptr(Properties) written = properties_new();
    properties_set(written, "zookeeper.connect", "localhost");
    properties_set(written, "log.dirs", scratch_path(arena, "."));
    BrokerConfig *config = broker_config_new("server.properties", written, NULL);
    arena_defer(arena, (GDestroyNotify)broker_config_free, config);
    return config;
}

void fuzz_set_up(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    /* Messages quote the input, so they are formatted even if nobody reads them. */
    logging_configure(g_getenv("ODRADEK_TEST_LOG") ? STDERR_FILENO : open("/dev/null", O_WRONLY), LEVEL_DEBUG);
    INVARIANT(freopen("/dev/null", "w", stdout));
}

void fuzz_run(const Target *target, Bytes input)
{
    Parser *const *parser = target->parsers;
    for (int position = take_byte(&input); *parser && position > 0; position--)
        parser++;
    if (*parser) {
        g_auto(Arena) arena = {0};
        (*parser)(&arena, input);
    }
    if (scratch)
        INVARIANT(nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
    g_clear_pointer(&scratch, g_free);
}

uint8_t take_byte(Bytes *input)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

MutableBytes take_part(Arena *arena, Bytes *input)
{
    const uint8_t *end = memmem(input->data, input->size, SEPARATOR, strlen(SEPARATOR));
    size_t size = end ? (size_t)(end - input->data) : input->size, used = end ? size + strlen(SEPARATOR) : size;
    MutableBytes part = {arena_copy(arena, input->data, size), size};
    *input = (Bytes){input->data + used, input->size - used};
    return part;
}

Str take_str(Arena *arena, Bytes *input)
{
    MutableBytes part = take_part(arena, input);
    return (Str){(const char *)part.data, part.size};
}

char *take_text(Arena *arena, Bytes *input)
{
    Str part = take_str(arena, input);
    return arena_cstr(arena, (Str){part.data, strnlen(part.data, part.size)});
}

Properties *take_properties(Arena *arena, Bytes *input)
{
    Properties *properties;
    if (!SUCCEEDS(properties = properties_parse(take_str(arena, input), error)))
        properties = properties_new();
    arena_defer(arena, (GDestroyNotify)properties_free, properties);
    return properties;
}

bool take_batch(Bytes *rest, Bytes *batch)
{
    BatchHeader header;
    if (batch_read_header(*rest, &header) != BATCH_OK || header.size > rest->size)
        return false;
    *batch = (Bytes){rest->data, header.size};
    *rest = (Bytes){rest->data + header.size, rest->size - header.size};
    return true;
}

void seal_batches(MutableBytes batches)
{
    for (Bytes rest = bytes_of(batches), batch; take_batch(&rest, &batch);)
        batch_seal((MutableBytes){(uint8_t *)batch.data, batch.size});
}

bool same_bytes(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
typeof(PKCS5_PBKDF2_HMAC) __real_PKCS5_PBKDF2_HMAC, __wrap_PKCS5_PBKDF2_HMAC;

/* Stretching a password is slow on purpose, and would take all of a fuzzer's time. */
int __wrap_PKCS5_PBKDF2_HMAC(const char *password, int password_size, const unsigned char *salt, int salt_size,
                             int iterations, const EVP_MD *digest, int key_size, unsigned char *key)
{
    return __real_PKCS5_PBKDF2_HMAC(password, password_size, salt, salt_size, MIN(iterations, 2), digest, key_size,
                                    key);
}
/* NOLINTEND(bugprone-reserved-identifier) */
