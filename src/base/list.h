/* list.h - an intrusive doubly linked list: linking allocates nothing, and a member unlinks itself in one step. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Both a list's head and a member's link. A head needs list_init(); a zeroed link is in no list. */
typedef struct ListLink {
    struct ListLink *previous, *next;
} ListLink;

#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* The body may unlink or free the current item. */
#define LIST_FOR_EACH(Type, item, head, member)                               \
    for (Type *item = CONTAINER_OF((head)->next, Type, member), *item##_next; \
         (char *)(item) + offsetof(Type, member) != (char *)(head) &&         \
         (item##_next = CONTAINER_OF((item)->member.next, Type, member));     \
         (item) = item##_next)

static inline void list_init(ListLink *head)
{
    head->previous = head->next = head;
}

static inline bool list_is_empty(const ListLink *head)
{
    return head->next == head;
}

static inline bool list_is_linked(const ListLink *link)
{
    return link->next != NULL;
}

static inline void list_append(ListLink *head, ListLink *link)
{
    *link = (ListLink){head->previous, head};
    head->previous->next = link;
    head->previous = link;
}

/* Does nothing to a link that is in no list. */
static inline void list_unlink(ListLink *link)
{
    if (!list_is_linked(link))
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (ListLink){0};
}
