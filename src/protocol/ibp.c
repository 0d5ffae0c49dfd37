#include "protocol/ibp.h"

#include <glib.h>

#define NO IBP_NEVER

/* The columns are the members of Ibp, in order. */
/* clang-format off */
static const Ibp versions[] = {
    /*              LAI   UM   SR   CS Fetch  LO OFLE   AP  PID  Reg Feat                         Magic */
    {"0.8.0",         0,   0,   0,   0,   0,   0,  NO,  NO,  NO,   1,  NO, TOPIC_IDS_NONE,         0, false},
    {"0.8.1",         0,   0,   0,   0,   0,   0,  NO,  NO,  NO,   1,  NO, TOPIC_IDS_NONE,         0, false},
    {"0.8.2",         0,   0,   0,   0,   0,   0,  NO,  NO,  NO,   1,  NO, TOPIC_IDS_NONE,         0, false},
    {"0.9.0",         0,   1,   0,   1,   1,   0,  NO,  NO,  NO,   2,  NO, TOPIC_IDS_NONE,         0, false},
    {"0.10.0-IV0",    0,   1,   0,   1,   2,   0,  NO,  NO,  NO,   2,  NO, TOPIC_IDS_NONE,         1, false},
    {"0.10.0-IV1",    0,   2,   0,   1,   2,   0,  NO,  NO,  NO,   3,  NO, TOPIC_IDS_NONE,         1, false},
    {"0.10.1-IV0",    0,   2,   0,   1,   2,   0,  NO,  NO,  NO,   3,  NO, TOPIC_IDS_NONE,         1, false},
    {"0.10.1-IV1",    0,   2,   0,   1,   3,   0,  NO,  NO,  NO,   3,  NO, TOPIC_IDS_NONE,         1, false},
    {"0.10.1-IV2",    0,   2,   0,   1,   3,   1,  NO,  NO,  NO,   3,  NO, TOPIC_IDS_NONE,         1, false},
    {"0.10.2-IV0",    0,   3,   0,   1,   3,   1,  NO,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         1, false},
    {"0.11.0-IV0",    0,   3,   0,   1,   4,   2,  NO,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"0.11.0-IV1",    0,   3,   0,   1,   5,   2,  NO,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"0.11.0-IV2",    0,   3,   0,   1,   5,   2,   0,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"1.0-IV0",       1,   4,   0,   1,   5,   2,   0,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"1.1-IV0",       1,   4,   0,   1,   7,   2,   0,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.0-IV0",       1,   4,   0,   1,   7,   2,   1,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.0-IV1",       1,   4,   0,   1,   8,   3,   1,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.1-IV0",       1,   4,   0,   1,   8,   3,   1,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.1-IV1",       1,   4,   0,   1,   8,   4,   2,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.1-IV2",       1,   4,   0,   1,  10,   4,   2,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.2-IV0",       2,   5,   1,   2,  10,   4,   2,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.2-IV1",       2,   5,   1,   2,  10,   5,   2,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.3-IV0",       2,   5,   1,   2,  10,   5,   2,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.3-IV1",       2,   5,   1,   2,  11,   5,   3,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.4-IV0",       3,   5,   1,   2,  11,   5,   3,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.4-IV1",       4,   6,   2,   3,  11,   5,   3,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.5-IV0",       4,   6,   2,   3,  11,   5,   3,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.6-IV0",       4,   6,   3,   3,  11,   5,   3,  NO,  NO,   4,  NO, TOPIC_IDS_NONE,         2, false},
    {"2.7-IV0",       4,   6,   3,   3,  11,   5,   3,  NO,  NO,   5,   1, TOPIC_IDS_NONE,         2, false},
    {"2.7-IV1",       4,   6,   3,   3,  12,   5,   3,  NO,  NO,   5,   1, TOPIC_IDS_NONE,         2, false},
    {"2.7-IV2",       4,   6,   3,   3,  12,   5,   3,   1,  NO,   5,   1, TOPIC_IDS_NONE,         2, false},
    {"2.8-IV0",       4,   6,   3,   3,  12,   6,   4,   3,  NO,   5,   1, TOPIC_IDS_IN_ZOOKEEPER, 2, false},
    {"2.8-IV1",       5,   7,   3,   3,  12,   6,   4,   3,  NO,   5,   1, TOPIC_IDS_ON_DISK,      2, false},
    {"3.0-IV0",       5,   7,   3,   3,  12,   6,   4,   3,   0,   5,   1, TOPIC_IDS_ON_DISK,      2, false},
    {"3.0-IV1",       5,   7,   3,   3,  12,   7,   4,   3,   0,   5,   1, TOPIC_IDS_ON_DISK,      2, true},
    {"3.1-IV0",       5,   7,   3,   3,  13,   7,   4,   3,   0,   5,   1, TOPIC_IDS_ON_DISK,      2, true},
    {"3.2-IV0",       6,   7,   3,   3,  13,   7,   4,   3,   0,   5,   1, TOPIC_IDS_ON_DISK,      2, true},
    {"3.3-IV0",       6,   7,   3,   3,  13,   7,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.3-IV1",       6,   7,   3,   3,  13,   7,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.3-IV2",       6,   7,   3,   3,  13,   7,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.3-IV3",       6,   7,   3,   3,  13,   7,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.4-IV0",       7,   8,   4,   3,  13,   7,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.5-IV0",       7,   8,   4,   3,  14,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.5-IV1",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.5-IV2",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.6-IV0",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.6-IV1",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.6-IV2",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.7-IV0",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.7-IV1",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.7-IV2",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.7-IV3",       7,   8,   4,   3,  15,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.7-IV4",       7,   8,   4,   3,  16,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.8-IV0",       7,   8,   4,   3,  16,   8,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
    {"3.9-IV0",       7,   8,   4,   3,  17,   9,   4,   3,   0,   5,   2, TOPIC_IDS_ON_DISK,      2, true},
};
/* clang-format on */

const Ibp *ibp_latest(void)
{
    return &versions[G_N_ELEMENTS(versions) - 1];
}

const Ibp *ibp_parse(const char *text)
{
    /* A release is named by three numbers while it starts with 0, and by two since. Further ones are patch levels. */
    size_t length = 0;
    for (int dots = g_str_has_prefix(text, "0.") ? 3 : 2; text[length]; length++)
        if (text[length] == '.' && --dots == 0)
            break;

    /* From the newest, so that a bare release means its last step. */
    for (size_t i = G_N_ELEMENTS(versions); i-- > 0;) {
        const char *name = versions[i].name;
        if (strncmp(name, text, length) == 0 && (name[length] == '\0' || name[length] == '-'))
            return &versions[i];
    }
    return NULL;
}
