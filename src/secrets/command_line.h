/* command_line.h - keeps the secrets among a process's arguments out of process listings. */
#pragma once

/* Overwrites them in the memory that the kernel shows, and points `argv` at copies, which last as long as the process.
 * Call it first in main(), with main()'s own `argv`. */
void command_line_conceal(char **argv);
