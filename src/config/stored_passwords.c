#include "config/stored_passwords.h"

#include "config/scoped.h"
#include "secrets/password_encoding.h"

bool is_stored_as_password(const char *name)
{
    FOR_EACH (setting, all_settings)
        if (setting->type == CONFIG_PASSWORD && setting->is_dynamic && g_str_has_suffix(name, setting->name))
            return true;
    return false;
}

static PasswordRecipe recipe_of(const Properties *encoder)
{
    ScopedSettings settings = scoped_to_file(encoder);
    return (PasswordRecipe){
        .key_factory = scoped_text(&settings, PASSWORD_ENCODER_PREFIX "keyfactory.algorithm"),
        .cipher = scoped_text(&settings, PASSWORD_ENCODER_PREFIX "cipher.algorithm"),
        .key_bits = scoped_number(&settings, PASSWORD_ENCODER_PREFIX "key.length"),
        .iterations = scoped_number(&settings, PASSWORD_ENCODER_PREFIX "iterations"),
    };
}

bool password_encoder_check(const Properties *encoder, GError **error)
{
    if (!properties_find(encoder, PASSWORD_ENCODER_SECRET) || password_recipe_check(recipe_of(encoder), error))
        return true;
    g_prefix_error(error, "In " PASSWORD_ENCODER_PREFIX "*, ");
    return false;
}

const char *stored_password_encode(Arena *arena, const Properties *encoder, const char *password, GError **error)
{
    const char *secret = properties_get(encoder, PASSWORD_ENCODER_SECRET);
    if (secret)
        return password_encode(arena, secret, recipe_of(encoder), password, error);
    fail(error, ERROR_CONFIG, CAUSE("Password encoder secret not configured"),
         REMEDY("Set " PASSWORD_ENCODER_SECRET " in the broker's file."));
    return NULL;
}

static const char *decode_with(Arena *arena, const Properties *encoder, const char *secret_name, const char *encoded,
                               GError **error)
{
    const char *secret = properties_get(encoder, secret_name);
    if (secret)
        return password_decode(arena, secret, encoded, error);
    fail(error, ERROR_CONFIG, CAUSE("%s is not set", secret_name),
         REMEDY("Give the secret that it was encrypted with."));
    return NULL;
}

Properties *stored_passwords_decode(const Properties *encoder, const Properties *stored,
                                    UnreadablePassword *on_unreadable, void *context)
{
    g_auto(Arena) arena = {0};
    Properties *decoded = properties_new();
    FOR_EACH_PROPERTY (property, stored) {
        g_autoptr(GError) error = NULL;
        const char *value = property->value;
        if (is_stored_as_password(property->name))
            value = decode_with(&arena, encoder, PASSWORD_ENCODER_SECRET, value, &error)
                        ?: decode_with(&arena, encoder, PASSWORD_ENCODER_OLD_SECRET, value, NULL);
        if (value)
            properties_set(decoded, property->name, value);
        else if (on_unreadable)
            on_unreadable(context, property->name, error->message);
    }
    return decoded;
}

size_t stored_passwords_renew(const Properties *encoder, Properties *stored)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Properties) before = properties_copy(stored);
    size_t count = 0;
    FOR_EACH_PROPERTY (property, before) {
        const char *password = is_stored_as_password(property->name)
                                   ? decode_with(&arena, encoder, PASSWORD_ENCODER_OLD_SECRET, property->value, NULL)
                                   : NULL;
        const char *renewed = password ? stored_password_encode(&arena, encoder, password, NULL) : NULL;
        if (renewed) {
            properties_set(stored, property->name, renewed);
            count++;
        }
    }
    return count;
}
