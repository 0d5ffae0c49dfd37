/* thread.h - named threads with small stacks. Keep large arrays off them. */
#pragma once

#include <pthread.h>

typedef void *ThreadMain(void *argument);

/* Returns 0 or an errno. `name` is cut to the 15 characters that the kernel keeps. */
int thread_try_start(pthread_t *thread, const char *name, ThreadMain *run, void *argument);

/* For a client's sake, and detached. Returns 0 or an errno. While there are many of these, some threads are kept idle
 * for the other two functions, so that clients cannot take the last. */
int thread_start_expendable(const char *name, ThreadMain *run, void *argument);

/* For the few threads that the process cannot live without: exits if there is none to be had. */
pthread_t thread_start(const char *name, ThreadMain *run, void *argument);
