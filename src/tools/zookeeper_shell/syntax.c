/* syntax.c - the shell's words, flags and ACLs. */
#include <stdio.h>

#include "base/error.h"
#include "tools/zookeeper_shell/shell.h"

#define BLANKS " \t\r\n"

bool shell_refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ODRADEK_ERROR, ERROR_ZOOKEEPER, format, arguments));
    va_end(arguments);
    return false;
}

const char **split_words(const char *line, Arena *arena, GError **error)
{
    const char **words = ARENA_NEW_ARRAY(arena, const char *, strlen(line) / 2 + 2), **next = words;
    for (const char *at = line; *(at += strspn(at, BLANKS));) {
        bool is_quoted = *at == '"' || *at == '\'';
        const char *start = at + is_quoted, *end = is_quoted ? strchr(start, *at) : at + strcspn(at, BLANKS);
        if (!end) {
            shell_refuse(error, "The quote at column %td is never closed", at - line + 1);
            return NULL;
        }
        *next++ = arena_cstr(arena, (Str){start, (size_t)(end - start)});
        at = end + is_quoted;
    }
    return words;
}

bool call_parse(Call *call, const Verb *verb, const char *const *words, GError **error)
{
    size_t count = 0;
    for (; *words; words++) {
        const char *word = *words;
        if (word[0] != '-' || !g_ascii_isalpha(word[1])) {
            if (count == verb->most_operands)
                return shell_refuse(error, "\"%s\" is one word too many. Quote data that has spaces.\n%s %s", word,
                                    verb->name, verb->usage);
            call->operands[count++] = word;
            continue;
        }
        for (const char *letter = word + 1; *letter; letter++) {
            const char *known = g_ascii_isalpha(*letter) ? strchr(verb->flags, *letter) : NULL;
            if (!known)
                return shell_refuse(error, "Unrecognized option: %s\n%s %s", word, verb->name, verb->usage);
            if (!(call->flags[(uint8_t)*letter] = known[1] == ':' ? *++words : ""))
                return shell_refuse(error, "Missing argument for option: %c", *letter);
        }
    }
    if (count < verb->fewest_operands)
        return shell_refuse(error, "%s %s", verb->name, verb->usage);
    /* The library would join any other path to the chroot's name, and so reach a node outside it. */
    return verb->takes_no_path || g_str_has_prefix(call->operands[0], "/") ||
           shell_refuse(error, "Path must start with / character");
}

#define PERMISSION_LETTERS "cdrwa"

static int permission_of(char letter)
{
    const int bits[] = {ZOO_PERM_CREATE, ZOO_PERM_DELETE, ZOO_PERM_READ, ZOO_PERM_WRITE, ZOO_PERM_ADMIN};
    const char *letters = PERMISSION_LETTERS, *found = strchr(letters, letter);
    return found ? bits[found - letters] : 0;
}

bool acl_parse(const char *text, Arena *arena, struct ACL_vector *acl, GError **error)
{
    g_auto(GStrv) entries = g_strsplit(text, ",", -1);
    *acl = (struct ACL_vector){.data = ARENA_NEW_ARRAY(arena, struct ACL, g_strv_length(entries))};
    for (char **entry = entries; *entry; entry++) {
        const char *first = strchr(*entry, ':'), *last = strrchr(*entry, ':');
        if (first == last || last[1 + strspn(last + 1, PERMISSION_LETTERS)])
            return shell_refuse(
                error, "%s does not have the form scheme:id:perm, where perm is some of " PERMISSION_LETTERS, *entry);
        struct ACL *added = &acl->data[acl->count++];
        added->id.scheme = arena_cstr(arena, (Str){*entry, (size_t)(first - *entry)});
        added->id.id = arena_cstr(arena, (Str){first + 1, (size_t)(last - first - 1)});
        for (const char *letter = last + 1; *letter; letter++)
            added->perms |= permission_of(*letter);
    }
    return true;
}

void acl_print(const struct ACL_vector *acl)
{
    for (int i = 0; i < acl->count; i++) {
        printf("'%s,'%s\n: ", acl->data[i].id.scheme, acl->data[i].id.id);
        for (const char *letter = PERMISSION_LETTERS; *letter; letter++)
            if (acl->data[i].perms & permission_of(*letter))
                putchar(*letter);
        putchar('\n');
    }
}
