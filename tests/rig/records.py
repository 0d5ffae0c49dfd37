"""Builds and reads record batches (format 2) and message sets (formats 0 and 1)."""

from __future__ import annotations

import struct
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from crc32c import crc32c

from rig.compression import CODECS, compress, decompress
from rig.wire import Reader, unsigned_varint

CODEC_BITS, LOG_APPEND_TIME, TRANSACTIONAL, CONTROL = 0x07, 0x08, 0x10, 0x20
SIZE_END, MAGIC_AT, CRC_END = 12, 16, 21
BATCH_FIELDS = ">hiqqqhii"


@dataclass(frozen=True)
class Record:
    """In a record to be written, `offset` is its delta: None means its position. No timestamp means now."""

    value: bytes | None
    key: bytes | None = None
    timestamp: int | None = None
    headers: Sequence[tuple[bytes | None, bytes | None]] = ()
    offset: int | None = None


@dataclass(frozen=True)
class Batch:
    """A batch, or one top-level message of an old format. Its records have their true offsets and timestamps."""

    magic: int
    attributes: int
    last_offset: int
    max_timestamp: int
    records: list[Record]
    leader_epoch: int = -1
    producer_id: int = -1
    producer_epoch: int = -1
    base_sequence: int = -1
    raw: bytes = field(default=b"", repr=False)

    @property
    def codec(self) -> str:
        return CODECS[self.attributes & CODEC_BITS]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def varint(number: int) -> bytes:
    return unsigned_varint(number << 1 ^ number >> 63)


def _varint_sized(data: bytes | None) -> bytes:
    return varint(-1) if data is None else varint(len(data)) + data


def _int32_sized(data: bytes | None) -> bytes:
    return struct.pack(">i", -1) if data is None else struct.pack(">i", len(data)) + data


def _completed(items: Iterable[Record | bytes]) -> list[tuple[int, int, Record]]:
    """Each record with its offset delta and its timestamp."""
    now = now_ms()
    records = (item if isinstance(item, Record) else Record(item) for item in items)
    return [
        (at if record.offset is None else record.offset, now if record.timestamp is None else record.timestamp, record)
        for at, record in enumerate(records)
    ]


def encode_record(record: Record, offset_delta: int = 0, timestamp_delta: int = 0) -> bytes:
    parts = [b"\0", varint(timestamp_delta), varint(offset_delta), _varint_sized(record.key)]
    parts += [_varint_sized(record.value), varint(len(record.headers))]
    parts += [_varint_sized(name) + _varint_sized(value) for name, value in record.headers]
    return _varint_sized(b"".join(parts))


def batch(
    items: Iterable[Record | bytes],
    codec: str = "none",
    *,
    payload: bytes | None = None,
    base_offset: int = 0,
    **header: int,
) -> bytes:
    """A format 2 batch with a true checksum. `header` overrides its fields, and `payload` all that follows them."""
    records = _completed(items)
    timestamps = [timestamp for _, timestamp, _ in records] or [-1]
    fields = {
        "attributes": CODECS.index(codec),
        "last_offset_delta": len(records) - 1,
        "first_timestamp": timestamps[0],
        "max_timestamp": max(timestamps),
        "producer_id": -1,
        "producer_epoch": -1,
        "base_sequence": -1,
        "count": len(records),
    } | header
    if payload is None:
        plain = (encode_record(record, delta, timestamp - timestamps[0]) for delta, timestamp, record in records)
        payload = compress(codec, b"".join(plain))
    checked = struct.pack(BATCH_FIELDS, *fields.values()) + payload
    return struct.pack(">q", base_offset) + _int32_sized(struct.pack(">ibI", -1, 2, crc32c(checked)) + checked)


def message(magic: int, record: Record, attributes: int = 0) -> bytes:
    """One message of format 0 or 1."""
    ((offset, timestamp, _),) = _completed([record])
    checked = struct.pack(">bb", magic, attributes) + (struct.pack(">q", timestamp) if magic else b"")
    checked += _int32_sized(record.key) + _int32_sized(record.value)
    return struct.pack(">q", offset) + _int32_sized(struct.pack(">I", zlib.crc32(checked)) + checked)


def record_set(magic: int, items: Iterable[Record | bytes], codec: str = "none") -> bytes:
    """What a producer of that format sends."""
    if magic == 2:
        return batch(items, codec)
    records = _completed(items)
    plain = b"".join(message(magic, replace(record, offset=at, timestamp=stamp)) for at, stamp, record in records)
    if codec == "none":
        return plain
    newest = max(timestamp for _, timestamp, _ in records)
    wrapper = Record(compress(codec, plain, magic), timestamp=newest, offset=len(records) - 1)
    return message(magic, wrapper, CODECS.index(codec))


def _read_varint(reader: Reader) -> int:
    number = reader.unsigned_varint()
    return number >> 1 ^ -(number & 1)


def _read_sized(reader: Reader, size: int) -> bytes | None:
    return None if size < 0 else reader.take(size)


def _read_record(reader: Reader, base_offset: int, first_timestamp: int) -> Record:
    def sized() -> bytes | None:
        return _read_sized(reader, _read_varint(reader))

    _read_varint(reader)
    reader.take(1)
    timestamp, offset = first_timestamp + _read_varint(reader), base_offset + _read_varint(reader)
    key, value = sized(), sized()
    return Record(value, key, timestamp, tuple((sized(), sized()) for _ in range(_read_varint(reader))), offset)


def _read_batch(raw: bytes) -> Batch:
    reader = Reader(raw)
    base_offset, _, epoch, magic, crc = reader.unpack(">qiibI")
    assert crc == crc32c(raw[CRC_END:]), f"the batch at offset {base_offset} has a wrong checksum"
    attributes, last_delta, first_timestamp, newest, producer, producer_epoch, sequence, count = reader.unpack(
        BATCH_FIELDS
    )
    plain = Reader(decompress(CODECS[attributes & CODEC_BITS], reader.read()))
    records = [_read_record(plain, base_offset, first_timestamp) for _ in range(count)]
    if attributes & LOG_APPEND_TIME:
        records = [replace(record, timestamp=newest) for record in records]
    return Batch(
        magic, attributes, base_offset + last_delta, newest, records, epoch, producer, producer_epoch, sequence, raw
    )


def _read_message(raw: bytes) -> Batch:
    reader = Reader(raw)
    offset, _, crc, magic, attributes = reader.unpack(">qiIbb")
    assert crc == zlib.crc32(raw[MAGIC_AT:]), f"the message at offset {offset} has a wrong checksum"
    timestamp = reader.unpack(">q")[0] if magic else -1
    key, value = (_read_sized(reader, *reader.unpack(">i")) for _ in range(2))
    records = [Record(value, key, timestamp, (), offset)]
    if attributes & CODEC_BITS:
        inner = read_batches(decompress(CODECS[attributes & CODEC_BITS], value or b"", magic))
        shift = offset - inner[-1].last_offset if magic else 0
        records = [replace(each.records[0], offset=each.last_offset + shift) for each in inner]
        if attributes & LOG_APPEND_TIME:
            records = [replace(record, timestamp=timestamp) for record in records]
    return Batch(magic, attributes, offset, timestamp, records, raw=raw)


def read_batches(data: bytes) -> list[Batch]:
    """Checks every checksum. A last batch that is cut short, as in a Fetch answer, is left out."""
    batches, start = [], 0
    while start + MAGIC_AT < len(data):
        end = start + SIZE_END + int.from_bytes(data[start + 8 : start + SIZE_END], "big")
        if end > len(data):
            break
        raw = data[start:end]
        batches.append(_read_batch(raw) if raw[MAGIC_AT] == 2 else _read_message(raw))
        start = end
    return batches


def read_records(data: bytes) -> list[Record]:
    return [record for each in read_batches(data) for record in each.records]


def read_segments(partition_directory: Path) -> list[Batch]:
    return [each for path in sorted(partition_directory.glob("*.log")) for each in read_batches(path.read_bytes())]
