"""Rebuilds files from what the Xet client uploads: xorbs, which hold chunks, and shards, which list files' chunks."""

import struct

import numpy as np
import pyarrow as pa

BOOKEND = b"\xff" * 32


def chunks_of(xorb):
    chunks, at = [], 0
    while at < len(xorb) and xorb[at] == 0:
        stored, size = (int.from_bytes(xorb[at + start : at + start + 3], "little") for start in (1, 5))
        scheme, data = xorb[at + 4], xorb[at + 8 : at + 8 + stored]
        if scheme:
            data = pa.decompress(data, size, "lz4", asbytes=True)
        if scheme == 2:
            # Bytes were dealt into four piles before compression.
            order = np.concatenate([np.arange(pile, size, 4) for pile in range(4)])
            data = np.frombuffer(data, np.uint8)[order.argsort()].tobytes()
        chunks.append(data)
        at += 8 + stored
    return chunks


def files_of(shard, xorbs):
    at = 48
    while shard[at : at + 32] != BOOKEND:
        flags, count = struct.unpack_from("<II", shard, at + 32)
        parts = []
        for entry in range(1, count + 1):
            *name, _, _, first, end = struct.unpack_from("<4Q4I", shard, at + 48 * entry)
            parts += xorbs["".join(f"{word:016x}" for word in name)][first:end]
        yield b"".join(parts)
        at += 48 * (1 + count + count * (flags >> 31) + (flags >> 30 & 1))
