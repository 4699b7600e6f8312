"""Decompression, which DALI has only on the GPU."""

import numpy as np

from godali import types

from .harness import Case, Each

# liblz4 1.10 made the blocks of these arrays.
RAMPS, STEPS = np.tile(np.arange(6, dtype="uint8"), 50), np.arange(3, dtype="uint8").repeat(100)
FIRST = bytes.fromhex("6f0001020304050600ff0f500102030405")
SECOND = bytes.fromhex("1f000100501f010100501f0201004b500202020202")
BOTH = np.stack([RAMPS, STEPS])


def inflate(data, **arguments):
    return Case("experimental.inflate", Each(np.frombuffer(data, "uint8")), **arguments).within(0)


CASES = [
    inflate(FIRST, shape=[10, 15], dtype=types.UINT16, layout="HW", algorithm="LZ4").against(
        lambda _: RAMPS.view("uint16").reshape(10, 15), "HW"
    ),
    inflate(SECOND, shape=Each([300], [301], [999])).against(
        lambda _, shape: np.pad(STEPS, (0, shape[0] - 300))
    ),
    inflate(
        FIRST + SECOND,
        shape=[300],
        chunk_sizes=Each([len(FIRST), len(SECOND)], [len(FIRST)], np.zeros(0, "int32")),
        layout="W",
        sequence_axis_name="D",
    ).against(lambda _, chunk_sizes: BOTH[: len(chunk_sizes)], "DW"),
    inflate(b"?" + FIRST + SECOND, shape=[300], chunk_offsets=[1, 1 + len(FIRST)]).against(
        lambda _: BOTH, ""
    ),
    inflate(
        SECOND + b"??" + FIRST,
        shape=[300],
        chunk_offsets=[len(SECOND) + 2, 0],
        chunk_sizes=[len(FIRST), len(SECOND)],
    ).against(lambda _: BOTH),
    inflate(FIRST, shape=[299]).fails("not an LZ4 block of at most 299 bytes"),
    inflate(FIRST[:-3], shape=[300]).fails("not an LZ4 block"),
    inflate(FIRST, shape=[300], chunk_sizes=[99]).fails("chunk 0 from 0 to 99"),
    inflate(FIRST, shape=[300], algorithm="zstd").fails('"algorithm"'),
]
