"""Writes the tests' datasets with the formats' own tools, under the Python that has them.

Usage: storage_tools.py JOB FOLDER. Each job leaves the values that it wrote in expected.pickle.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)


def webdataset(folder):
    import webdataset

    samples = [
        {
            "__key__": f"{'long' * 30 * (i % 5 == 4)}set/{i:03}",
            "jpg" if i % 3 else "png": random.bytes(random.integers(1, 9000)),
            "cls": b"%d" % i,
            "big.bin": random.bytes(30000),
            "vector": random.random(i % 4, np.float32).tobytes(),
            **({"TXT": b"caption %d" % i} if i % 2 else {}),
        }
        for i in range(25)
    ]
    with webdataset.ShardWriter(str(folder / "%d.tar"), maxcount=10, verbose=0) as writer:
        for sample in samples:
            writer.write(sample)
    return samples


def tfrecord(folder):
    import tensorflow as tf

    samples = [
        {
            "image": random.bytes(random.integers(0, 3000)),
            "label": np.array([i - 3]),
            "grid": random.integers(-(2**62), 2**62, (2, 3)),
            "boxes": random.random((i % 4, 4), np.float32),
        }
        for i in range(12)
    ]

    def serialise(sample):
        example = tf.train.Example()
        feature = example.features.feature
        feature["image"].bytes_list.value.append(sample["image"])
        feature["label"].int64_list.value.extend(sample["label"])
        feature["grid"].int64_list.value.extend(sample["grid"].ravel())
        feature["boxes"].float_list.value.extend(sample["boxes"].ravel())
        return example.SerializeToString()

    for name, some, options in [
        ("0", samples[:5], ""),
        ("1", samples[5:], ""),
        ("z", samples, "GZIP"),
    ]:
        with tf.io.TFRecordWriter(str(folder / f"{name}.tfrecord"), options) as writer:
            for sample in some:
                writer.write(serialise(sample))
    return samples


def caffe_messages():
    """Caffe's Datum and Caffe2's TensorProtos, as far as the readers use them."""
    from google.protobuf import descriptor_pb2, message_factory

    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="caffe.proto")
    for name, fields in {
        "Datum": "channels:1:int32 height:2:int32 width:3:int32 data:4:bytes label:5:int32 "
        "encoded:7:bool",
        "Tensor": "dims*:1:int64 type:2:int32 floats*:3:float ints*:4:int32 pixels:5:bytes "
        "strings*:6:bytes longs*:10:int64",
        "Tensors": "tensors*:1:message",
    }.items():
        message = file.message_type.add(name=name)
        for field, number, kind in (one.split(":") for one in fields.split()):
            added = message.field.add(
                name=field.rstrip("*"),
                number=int(number),
                type=getattr(kinds, f"TYPE_{kind.upper()}"),
                label=kinds.LABEL_REPEATED if "*" in field else kinds.LABEL_OPTIONAL,
            )
            if kind == "message":
                added.type_name = ".Tensor"
            if field in ("floats*", "ints*"):
                added.options.packed = True
    messages = message_factory.GetMessages([file])
    return messages["Datum"], messages["Tensors"]


def lmdb(folder):
    import lmdb

    datum, tensors = caffe_messages()

    def write(name, messages):
        with lmdb.open(str(folder / name), map_size=1 << 26, sync=False) as database:
            # Several transactions, out of order and with a deletion, leave stale pages behind.
            with database.begin(write=True) as transaction:
                transaction.put(b"stale", b"x" * 5000)
            for some in np.array_split(random.permutation(len(messages)), 2):
                with database.begin(write=True) as transaction:
                    transaction.delete(b"stale")
                    for i in some:
                        key = b"%08d" % i + b"_" * 200
                        transaction.put(key, messages[i].SerializeToString())

    images = [random.bytes(random.choice([5, 900, 2100, 9000])) for _ in range(400)]
    write("caffe", [datum(data=x, label=i - 1, encoded=True) for i, x in enumerate(images)])
    size = {"channels": 3, "height": 2, "width": 4}
    write("raw", [datum(data=random.bytes(24), label=i, encoded=False, **size) for i in range(4)])
    write("labels", [datum(label=i) for i in range(4)])

    def ints(*values):
        return {"type": 2, "ints": values}

    def floats(*values):
        return {"type": 1, "floats": values}

    rest = [floats(0.5, 2), {"type": 10, "longs": [2**40]}, ints(1, 2, 3, 4)]
    for name, labels in {
        "single": lambda i: [ints(i)],
        "sparse": lambda i: [ints(i, 5)],
        "sparse-float": lambda i: [floats(i, 5)],
        "dense": lambda i: [floats(i, 0.25, -1)],
        "weighted": lambda i: [ints(i, 5), floats(0.5, 0.125)],
        "none": lambda i: [],
    }.items():
        entries = [[{"type": 4, "strings": [images[i]]}, *labels(i), *rest] for i in range(4)]
        write(name, [tensors(tensors=entry) for entry in entries])
    pixels = {"type": 3, "dims": [2, 4, 3], "pixels": random.bytes(24)}
    write("pixels", [tensors(tensors=[pixels, ints(7)])])
    return images


def coco(folder):
    from pycocotools import mask as rle

    images, annotations, masks = [], [], {}
    categories = [{"id": id} for id in (90, 3, 17, 40)]
    for id in random.permutation(np.arange(1, 60, 2)).tolist():
        height, width = random.integers(20, 70, 2).tolist()
        images.append({"id": id, "file_name": f"{id}.jpg", "height": height, "width": width})
        (folder / f"{id}.jpg").write_bytes(random.bytes(id))
        masks[id] = np.zeros((height, width), np.int32)
        for label in random.permutation([1, 2, 3, 4])[: id % 5].tolist():
            corners = [random.uniform(-0.2, 1.2, (random.integers(3, 9), 2)) for _ in range(label)]
            shape = [(one * [width, height] * 8).round().ravel() / 8 for one in corners]
            shape = [one.tolist() for one in shape]
            merged = rle.merge(rle.frPyObjects(shape, height, width))
            inside = rle.decode(merged)
            if label == 2:
                shape = {"size": [height, width], "counts": merged["counts"].decode()}
            elif label == 3:
                flips = np.flatnonzero(np.diff(inside.T.ravel(), prepend=0))
                runs = np.diff(flips, prepend=0, append=inside.size).tolist()
                shape = {"size": [height, width], "counts": runs}
            masks[id] = np.maximum(masks[id], inside * label)
            annotations.append(
                {
                    "id": len(annotations),
                    "image_id": id,
                    "category_id": categories[label - 1]["id"],
                    "bbox": random.uniform(0, 10, 4).round(2).clip(0.2).tolist(),
                    "iscrowd": int(label == 3),
                    "segmentation": shape,
                }
            )
    document = {"info": {}, "annotations": annotations, "images": images, "categories": categories}
    (folder / "instances.json").write_text(json.dumps(document))
    return masks


def upload(folder, endpoint, bucket):
    from concurrent.futures import ThreadPoolExecutor

    import boto3

    client = boto3.client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket=bucket)

    def put(path):
        client.put_object(Bucket=bucket, Key=str(path.relative_to(folder)), Body=path.read_bytes())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, [path for path in folder.rglob("*") if path.is_file()]))


if __name__ == "__main__":
    job, folder, *more = sys.argv[1:]
    expected = globals()[job](Path(folder), *more)
    Path(folder, "expected.pickle").write_bytes(pickle.dumps(expected))
