/* alter_loggers.c - the BROKER_LOGGER resource of IncrementalAlterConfigs. As in Kafka, a restart undoes it. */
#include "api/config_admin.h"
#include "base/loggers.h"
#include "protocol/config_resource.h"

typedef struct {
    Logger logger;
    bool inherits;
    LogLevel level;
} LevelChange;

static Refusal read_change(Arena *arena, const ConfigEdit *edit, LevelChange *change)
{
    int8_t operation = edit->config_operation;
    if (operation == CONFIG_APPEND || operation == CONFIG_SUBTRACT)
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "%s operation is not allowed for the BROKER_LOGGER resource",
                      operation == CONFIG_APPEND ? "APPEND" : "SUBTRACT");
    if (operation != CONFIG_SET && operation != CONFIG_DELETE)
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "Unknown operations type %d", operation);

    const char *name = arena_cstr(arena, edit->name), *level = arena_cstr(arena, edit->value);
    *change = (LevelChange){logger_find(name), operation == CONFIG_DELETE};
    if (change->logger == NO_LOGGER)
        return REFUSE(arena, KAFKA_INVALID_CONFIG, "Logger %.255s does not exist!", name);
    if (change->inherits && change->logger == ROOT_LOGGER)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Removing the log level of the root logger is not allowed")};
    if (!change->inherits && !log_level_parse(level, &change->level))
        return REFUSE(arena, KAFKA_INVALID_CONFIG,
                      "Cannot set the log level of %s to %.255s as it is not a supported log level. Valid log levels "
                      "are DEBUG, ERROR, FATAL, INFO, TRACE, WARN",
                      name, level);
    return ACCEPTED;
}

Refusal request_alter_loggers(Request *req, ConfigEditArray edits, bool validate_only)
{
    ARRAY_OF(LevelChange) changes;
    ARENA_ARRAY_INIT(req->arena, &changes, edits.count);
    for (size_t i = 0; i < edits.count; i++)
        RETURN_IF_REFUSED(read_change(req->arena, &edits.items[i], &changes.items[i]));
    if (validate_only)
        return ACCEPTED;

    FOR_EACH (change, changes) {
        /* First, since the change may silence it. */
        LOG_LIMITED(LEVEL_WARN, "Setting the logger %s to %s for %s", logger_name(change->logger),
                    change->inherits ? "the level of its parent" : log_level_name(change->level),
                    connection_peer(req->connection));
        if (change->inherits)
            logger_inherit_level(change->logger);
        else
            logger_set_level(change->logger, change->level);
    }
    return ACCEPTED;
}
