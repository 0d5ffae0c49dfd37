#include "tools/console/deserializer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define PACKAGE_PREFIX "org.apache.kafka.common.serialization."

/* Java writes a number without an exponent only between these. */
enum { LEAST_PLAIN_EXPONENT = -3, GREATEST_PLAIN_EXPONENT = 6 };

static void print_text(Bytes field)
{
    fwrite_unlocked(field.data, 1, field.size, stdout);
}

static void print_integer(Bytes field)
{
    printf("%" PRId64, field.size == sizeof(int16_t)   ? load_int16(field.data)
                       : field.size == sizeof(int32_t) ? load_int32(field.data)
                                                       : load_int64(field.data));
}

/* As in Java: the fewest digits that give the same number back, and at least one after the point. */
static void print_real(double number, bool is_float)
{
    if (!isfinite(number)) {
        fputs(isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity", stdout);
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    int decimals = 0;
    do
        snprintf(text, sizeof text, "%.*e", ++decimals, number);
    while ((is_float ? strtof(text, NULL) : strtod(text, NULL)) != number && decimals < DBL_DECIMAL_DIG - 1);

    char *mark = strchr(text, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < LEAST_PLAIN_EXPONENT || exponent > GREATEST_PLAIN_EXPONENT)
        printf("%.*sE%d", (int)(mark - text), text, exponent);
    else
        printf("%.*f", MAX(decimals - (mark[-1] == '0') - exponent, 1), number);
}

static void print_float(Bytes field)
{
    union {
        int32_t bits;
        float number;
    } value = {load_int32(field.data)};
    print_real(value.number, true);
}

static void print_double(Bytes field)
{
    union {
        int64_t bits;
        double number;
    } value = {load_int64(field.data)};
    print_real(value.number, false);
}

static const Deserializer deserializers[] = {
    {PACKAGE_PREFIX "StringDeserializer", 0, print_text},
    {PACKAGE_PREFIX "ByteArrayDeserializer", 0, print_text},
    {PACKAGE_PREFIX "UUIDDeserializer", 0, print_text},
    {PACKAGE_PREFIX "ShortDeserializer", sizeof(int16_t), print_integer},
    {PACKAGE_PREFIX "IntegerDeserializer", sizeof(int32_t), print_integer},
    {PACKAGE_PREFIX "LongDeserializer", sizeof(int64_t), print_integer},
    {PACKAGE_PREFIX "FloatDeserializer", sizeof(float), print_float},
    {PACKAGE_PREFIX "DoubleDeserializer", sizeof(double), print_double},
};

const Deserializer *deserializer_find(const char *class_name, const char *setting, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(deserializers); i++)
        if (!class_name || g_str_equal(class_name, deserializers[i].name))
            return &deserializers[i];
    fail(error, ERROR_CONFIG, CAUSE("%s cannot be %s, since this program loads no Java classes", setting, class_name),
         REMEDY("Use " PACKAGE_PREFIX "StringDeserializer, or its ByteArray, UUID, Short, Integer, Long, Float or "
                "Double sibling."));
    return NULL;
}
