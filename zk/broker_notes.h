/* broker_notes.h - /odradek/brokers/<id>: what each Odradek broker ran as when it last registered.
 *
 * Kafka and its tools never look there. A note outlives its broker, and is written in one transaction with the
 * registration, so a registration that is newer than the note is Kafka's.
 */
#pragma once

#include "base/arena.h"
#include "protocol/ibp.h"
#include "zk/session.h"

/* What a broker takes over from its cluster. A release is named by the last protocol version that it has. */
typedef struct {
    const Ibp *protocol;
    const Ibp *highest_protocol; /* that it has ever spoken, and so may have left traces of */
    /* The release of Kafka that it stands in for is one of these. NULL in a cluster that Odradek created. */
    const Ibp *oldest_release, *newest_release;
} Lineage;

typedef struct {
    int32_t broker_id;
    const char *software_version;
    bool is_eligible_as_controller;
    Lineage lineage;

    /* Set by a read. */
    int64_t written_zxid;
    bool is_too_new; /* a later Odradek wrote it, and nothing else is set */
} BrokerNote;

typedef ARRAY_OF(BrokerNote) BrokerNotes;

Str znode_encode_broker_note(Arena *arena, const BrokerNote *note);
/* Leaves `broker_id` and `written_zxid` alone. */
bool znode_decode_broker_note(Arena *arena, Str data, BrokerNote *note, GError **error);

/* A malformed note is logged and left out. */
ZkStatus zk_read_broker_notes(Zk zk, Arena *arena, BrokerNotes *notes);

/* Leaves a note that is there already as it is. */
ZkStatus zk_create_broker_note(Zk zk, const BrokerNote *note);

/* NULL if that broker has none. */
const BrokerNote *broker_notes_find(BrokerNotes notes, int32_t broker_id);
