"""Packs a dataset's files into other formats, with the index files that DALI wants.

The formats are written here because the machines that benchmarks run on seldom have their tools.
"""

import functools
import io
import struct
import tarfile
from collections.abc import Callable
from pathlib import Path

import coco

SHARDS = 16
LIST_LINES = 14_000_000


def labelled(root: Path) -> list[tuple[Path, int]]:
    return [(path, int(path.parent.name)) for path in sorted(root.glob("*/*.jpg"))]


def write_tar(shard: Path, files: list[tuple[Path, int]]) -> list[str]:
    index = [f"v1.2 {len(files)}"]
    with tarfile.open(shard, "w", format=tarfile.USTAR_FORMAT) as archive:
        for path, label in files:
            members = []
            for extension, data in [("jpg", path.read_bytes()), ("cls", b"%d" % label)]:
                header = tarfile.TarInfo(f"{path.stem}.{extension}")
                header.size = len(data)
                offset = archive.offset + tarfile.BLOCKSIZE
                archive.addfile(header, io.BytesIO(data))
                members.append(f"{extension} {offset} {len(data)} {header.name}")
            index.append(" ".join(members))
    return index


def crc_of_byte(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ 0x82F63B78 * (value & 1)
    return value


CRC_TABLE = [crc_of_byte(value) for value in range(256)]


def advance_crc(state: int, data: bytes) -> int:
    for byte in data:
        state = CRC_TABLE[state & 255 ^ byte] ^ state >> 8
    return state


# The files are copies of a few, and a checksum in Python is slow.
@functools.cache
def crc_of_start(data: bytes) -> int:
    return advance_crc(0xFFFFFFFF, data)


def with_checksum(start: bytes, end: bytes = b"") -> bytes:
    crc = advance_crc(crc_of_start(start), end) ^ 0xFFFFFFFF
    return start + end + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def field(number: int, data: bytes) -> bytes:
    """A length-delimited field of a protocol buffer."""
    header, size = [number << 3 | 2], len(data)
    while size > 127:
        header.append(size & 127 | 128)
        size >>= 7
    return bytes([*header, size]) + data


def feature(name: bytes, kind: int, value: bytes) -> bytes:
    return field(1, field(1, name) + field(2, field(kind, field(1, value))))


def write_tfrecord(shard: Path, files: list[tuple[Path, int]]) -> list[str]:
    index = []
    with shard.open("wb") as output:
        for path, label in files:
            image = feature(b"image", 1, path.read_bytes())
            example = field(1, image + feature(b"label", 3, bytes([label])))
            # The label is the last byte.
            record = with_checksum(struct.pack("<Q", len(example)))
            record += with_checksum(example[:-1], example[-1:])
            index.append(f"{output.tell()} {len(record)}")
            output.write(record)
    return index


def write_shards(
    write: Callable[[Path, list[tuple[Path, int]]], list[str]], root: Path, folder: Path
) -> None:
    files = labelled(root)
    for number in range(min(SHARDS, len(files))):
        shard = folder / f"{number:02}.shard"
        index = write(shard, files[number::SHARDS])
        shard.with_suffix(".idx").write_text("\n".join(index) + "\n")


def write_long_list(root: Path, folder: Path) -> None:
    """Names the same files through many links, in lines as long as ImageNet-21k's."""
    files = labelled(root)
    lines = "".join(f"@/{path.relative_to(root)} {label}\n" for path, label in files)
    with (folder / "list.txt").open("w") as output:
        for copy in range(-(-LIST_LINES // len(files))):
            link = f"synset-{copy:012}"
            (folder / link).symlink_to(root.resolve())
            output.write(lines.replace("@", link))


WRITERS: dict[str, Callable[[Path, Path], None]] = {
    "webdataset": functools.partial(write_shards, write_tar),
    "tfrecord": functools.partial(write_shards, write_tfrecord),
    "list": write_long_list,
    "coco": coco.write_coco,
}
