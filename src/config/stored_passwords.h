/* stored_passwords.h - the passwords among a broker's settings in ZooKeeper, which password.encoder.* encrypts.
 *
 * `encoder` is a map that has those settings: a broker's file, or what a command was given.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/properties.h"

#define PASSWORD_ENCODER_PREFIX "password.encoder."
#define PASSWORD_ENCODER_SECRET PASSWORD_ENCODER_PREFIX "secret"
#define PASSWORD_ENCODER_OLD_SECRET PASSWORD_ENCODER_PREFIX "old.secret"

/* With or without a listener's prefix. */
bool is_stored_as_password(const char *name);

/* Passes if there is no secret. */
bool password_encoder_check(const Properties *encoder, GError **error);

/* In the arena. NULL on error, which is also what it is to have no secret. */
const char *stored_password_encode(Arena *arena, const Properties *encoder, const char *password, GError **error);

typedef void UnreadablePassword(void *context, const char *name, const char *cause);

/* A copy with the passwords in the clear. One that neither secret opens is left out, as in Kafka, and is told to
 * `on_unreadable`, which may be NULL. */
Properties *stored_passwords_decode(const Properties *encoder, const Properties *stored,
                                    UnreadablePassword *on_unreadable, void *context);

/* Encrypts anew those that the old secret opens, and returns how many they are. */
size_t stored_passwords_renew(const Properties *encoder, Properties *stored);
