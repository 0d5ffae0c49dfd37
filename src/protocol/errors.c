#include "protocol/errors.h"

#define NAME_CASE(name, code) \
    case code:                \
        return #name;

const char *kafka_error_name(int code)
{
    switch (code) {
        KAFKA_ERRORS(NAME_CASE)
    default:
        return "an unknown error code";
    }
}
