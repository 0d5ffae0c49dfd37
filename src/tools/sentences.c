#include "tools/sentences.h"

void sentence_print(const char *prefix, const char *sentence)
{
    fputs(prefix, stdout);
    for (const char *c = sentence; *c; c++)
        putchar(g_ascii_iscntrl(*c) ? ' ' : *c);
    putchar('\n');
}

void sentences_print(const char *prefix, const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        sentence_print(prefix, sentences->pdata[i]);
}

json_t *sentences_to_json(const GPtrArray *sentences)
{
    json_t *list = json_array();
    for (guint i = 0; i < sentences->len; i++)
        json_array_append_new(list, json_of_text(str_of(sentences->pdata[i])));
    return list;
}
