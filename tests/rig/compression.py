"""Kafka's four codecs, framed as its Java client frames them."""

from __future__ import annotations

import gzip
import struct

import cramjam
import lz4.frame
import xxhash
import zstandard

from rig.wire import Reader

# In the order of their ids.
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]

SNAPPY_JAVA_HEADER = b"\x82SNAPPY\0" + struct.pack(">ii", 1, 1)
SNAPPY_JAVA_BLOCK = 32 * 1024
LZ4_MAGIC_END, LZ4_DESCRIPTOR_END = 4, 6


def raw_snappy(data: bytes) -> bytes:
    return bytes(cramjam.snappy.compress_raw(data))


def lz4_header(frame: bytes, magic: int) -> bytes:
    """Format 0 wrongly counts the magic number into the header's checksum."""
    checked = frame[LZ4_MAGIC_END if magic else 0 : LZ4_DESCRIPTOR_END]
    return frame[:LZ4_DESCRIPTOR_END] + bytes([xxhash.xxh32_intdigest(checked) >> 8 & 0xFF])


def compress(codec: str, data: bytes, magic: int = 2) -> bytes:
    if codec == "gzip":
        return gzip.compress(data, compresslevel=6, mtime=0)
    if codec == "snappy":
        blocks = (raw_snappy(data[at : at + SNAPPY_JAVA_BLOCK]) for at in range(0, len(data), SNAPPY_JAVA_BLOCK))
        return SNAPPY_JAVA_HEADER + b"".join(struct.pack(">i", len(block)) + block for block in blocks)
    if codec == "lz4":
        frame: bytes = lz4.frame.compress(data, block_linked=False, store_size=False)
        return lz4_header(frame, magic) + frame[LZ4_DESCRIPTOR_END + 1 :]
    if codec == "zstd":
        return zstandard.ZstdCompressor(write_content_size=False).compress(data)
    return data


def decompress_snappy(data: bytes) -> bytes:
    if not data.startswith(SNAPPY_JAVA_HEADER):
        return bytes(cramjam.snappy.decompress_raw(data))
    reader, plain = Reader(data[len(SNAPPY_JAVA_HEADER) :]), b""
    while reader.remaining():
        plain += bytes(cramjam.snappy.decompress_raw(reader.take(*reader.unpack(">i"))))
    return plain


def decompress(codec: str, data: bytes, magic: int = 2) -> bytes:
    if codec == "gzip":
        return gzip.decompress(data)
    if codec == "snappy":
        return decompress_snappy(data)
    if codec == "lz4":
        if magic == 0:
            assert data.startswith(lz4_header(data, 0)), "format 0 needs its own lz4 header checksum"
            data = lz4_header(data, 1) + data[LZ4_DESCRIPTOR_END + 1 :]
        return bytes(lz4.frame.decompress(data))
    if codec == "zstd":
        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return data
