/* agenda.h - simulated time, and what is to happen in it. What is due at the same time happens in the order of asking.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void Happening(void *subject);

/* Drops what is pending, and turns the clock back to 0. */
void agenda_reset(void);

int64_t agenda_now_ms(void);
void agenda_after(int64_t delay_ms, Happening *happening, void *subject);

/* Moves the clock to the next happening and runs it. If none is due by `limit_ms`, moves it there and returns false. */
bool agenda_step(int64_t limit_ms);
