"""Every reader over s3:// and http://, against SeaweedFS and Python's web server on loopback."""

import contextlib
import functools
import http.server
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import time
import urllib.request

import numpy as np
import pytest
from PIL import Image

from godali import tfrecord
from reading import (
    arrays,
    assert_same,
    failure,
    pipeline,
    read,
    run_tools,
    tool,
    uint8,
    written_by_tools,
)

AWS = {
    "AWS_ACCESS_KEY_ID": "tester",
    "AWS_SECRET_ACCESS_KEY": "not-a-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
ODD_NAME = "tree/b/a b+c#d?e%20é.jpg"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class SeaweedFS:
    def __init__(self, folder):
        self.folder = folder
        keys = {"accessKey": AWS["AWS_ACCESS_KEY_ID"], "secretKey": AWS["AWS_SECRET_ACCESS_KEY"]}
        identities = [
            {
                "name": "tester",
                "credentials": [keys],
                "actions": ["Admin", "Read", "List", "Write"],
            },
            {"name": "anonymous", "actions": ["Read:data"]},
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        parts = ("s3", "master", "volume", "filer")
        options = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        ports = dict(zip(options, free_ports(len(options)), strict=True))
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self.command = [
            *(tool("weed"), "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-s3.port.iceberg=0", "-master.electionTimeout=1s"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0"),
            *(f"-{option}={port}" for option, port in ports.items()),
        ]

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env={"HOME": self.folder}, stdout=log, stderr=log
            )

    def wait(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(600):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with contextlib.suppress(OSError), direct.open(f"{self.endpoint}/status", timeout=5):
                return
            time.sleep(0.1)
        pytest.fail("SeaweedFS did not start")

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """A dataset of every kind."""
    root, generator = tmp_path_factory.mktemp("local"), np.random.default_rng(0)
    for job in ("lmdb", "coco", "tfrecord"):
        shutil.copytree(written_by_tools(job, tmp_path_factory)[0], root / job)
    for name in ("tree/a", "tree/b", "tree/a-b", "many/a", "frames/a", "arrays"):
        (root / name).mkdir(parents=True)
    sizes = {"tree/a/empty.jpg": 0, "tree/a-b/large.jpg": 14 << 20, ODD_NAME: 9}
    for name, size in (sizes | {f"many/a/{i}.jpg": 20 for i in range(1010)}).items():
        (root / name).write_bytes(generator.bytes(size))
    (root / "list.txt").write_text("".join(f"./{name} 4\n" for name in sizes))
    with tarfile.open(root / "a.tar", "w") as archive:
        for i in range(300):
            archive.add(root / f"many/a/{i}.jpg", f"{i}.jpg")
    for i in range(3):
        Image.new("RGB", (8, 8), (i * 99, 0, 0)).save(root / f"frames/a/{i}.jpg")
        np.save(root / f"arrays/{i}.npy", generator.random((3, 200_000)))
    record = np.uint32([0xCED7230A, 28, 0, 0, 0, 0, 0, 0, 77]).tobytes()
    (root / "a.rec").write_bytes(record * 2)
    (root / "a.idx").write_text("0\t0\n1\t36\n")
    pytest.importorskip("astropy.io.fits").writeto(root / "a.fits", generator.random((4, 5)))
    return root


@pytest.fixture(scope="module")
def server(tmp_path_factory, local):
    weed = SeaweedFS(tmp_path_factory.mktemp("seaweedfs"))
    weed.start()
    try:
        weed.wait()
        run_tools("upload", local, weed.endpoint, "data", **AWS)
        yield weed
    finally:
        weed.kill()


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """Keeps the user's own settings away. They change after the library has loaded."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    unused = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_ports(1)[0]}", "HOME": str(tmp_path)}
    for name, value in (AWS | unused).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def s3(server, monkeypatch, environment):
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.endpoint)
    return "s3://data"


FEATURES = {"image": tfrecord.FixedLenFeature((), tfrecord.string, "")}
NAMED = {
    "file_list": lambda fn, at: fn.readers.file(file_list=f"{at}/list.txt"),
    "files": lambda fn, at: fn.readers.file(file_root=at, files=[ODD_NAME]),
    "webdataset": lambda fn, at: fn.readers.webdataset(paths=f"{at}/a.tar", ext="jpg"),
    "tfrecord": lambda fn, at: fn.readers.tfrecord(
        path=f"{at}/tfrecord/1.tfrecord", features=FEATURES
    ),
    "mxnet": lambda fn, at: fn.readers.mxnet(path=f"{at}/a.rec", index_path=f"{at}/a.idx"),
    "caffe": lambda fn, at: fn.readers.caffe(path=f"{at}/lmdb/caffe"),
    "caffe2": lambda fn, at: fn.readers.caffe2(path=f"{at}/lmdb/single"),
    "coco": lambda fn, at: fn.readers.coco(
        file_root=f"{at}/coco", annotations_file=f"{at}/coco/instances.json"
    ),
    "numpy": lambda fn, at: fn.readers.numpy(
        files=f"{at}/arrays/1.npy", roi_start=[1, 5000], roi_shape=[2, 9]
    ),
    "fits": lambda fn, at: fn.experimental.readers.fits(files=f"{at}/a.fits", hdu_indices=1),
    "io.file.read": lambda fn, at: fn.io.file.read(uint8(f"{at}/a.rec".encode())),
}
LISTED = {
    "file_root": lambda fn, at: fn.readers.file(file_root=f"{at}/tree/"),
    "numpy folder": lambda fn, at: fn.readers.numpy(file_root=f"{at}/arrays"),
    "sequence": lambda fn, at: fn.readers.sequence(file_root=f"{at}/frames", sequence_length=2),
}


def assert_like_local(define, remote, local):
    assert_same(*(read(functools.partial(define, at=at), 3) for at in (remote, local)))


@pytest.mark.parametrize("name", NAMED | LISTED)
def test_s3_gives_what_the_disk_does(s3, local, name):
    assert_like_local((NAMED | LISTED)[name], s3, local)


@pytest.mark.parametrize("name", NAMED)
def test_http_gives_what_the_disk_does(server, local, name):
    assert_like_local(NAMED[name], f"{server.endpoint}/data", local)


def test_a_listing_of_several_pages(s3):
    pipe = pipeline(lambda fn: fn.readers.file(file_root=f"{s3}/many", name="Reader"), 1)
    assert pipe.epoch_size("Reader") == 1010


def test_credentials_from_a_profile_or_none(s3, local, monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert_like_local(NAMED["files"], s3, local)
    assert "AccessDenied" in failure(lambda fn: LISTED["file_root"](fn, s3))
    (tmp_path / ".aws").mkdir()
    keys = "".join(f"{name.lower()} = {value}\n" for name, value in AWS.items())
    (tmp_path / ".aws/credentials").write_text(f"[training]\n{keys}")
    monkeypatch.setenv("AWS_PROFILE", "training")
    assert_like_local(LISTED["file_root"], s3, local)


def test_refusals_name_the_file_and_cause(s3, server, monkeypatch):
    def file(path):
        return lambda fn: fn.readers.file(files=path)

    assert f"cannot read {s3}/absent: S3 answered NoSuchKey" in failure(file(f"{s3}/absent"))
    assert "404 Not Found" in failure(file(f"{server.endpoint}/data/absent"))
    assert "cannot be listed" in failure(lambda fn: fn.readers.file(file_root=server.endpoint))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "SignatureDoesNotMatch" in failure(file(f"{s3}/a.rec"))


def test_an_epoch_outlasts_a_restart_of_the_server(s3, server, local):
    def shuffled(at):
        return pipeline(
            lambda fn: fn.readers.webdataset(paths=f"{at}/a.tar", ext="jpg", random_shuffle=True),
            10,
        )

    remote, expected = shuffled(s3), shuffled(local)
    for step in range(30):
        if step == 5:
            server.kill()
            server.start()
        assert_same(arrays(remote.run()), arrays(expected.run()))
    server.wait()


def test_a_server_that_is_not_there(monkeypatch):
    monkeypatch.setenv("GODALI_STORAGE_TIMEOUT", "0.2")
    message = failure(lambda fn: fn.readers.webdataset(paths="s3://data/a.tar", ext="jpg"))
    assert "s3://data/a.tar: gave up" in message and "connection refused" in message


@contextlib.contextmanager
def serving(handler):
    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{web.server_port}"
        finally:
            web.shutdown()


def test_more_requests_are_in_flight_than_there_are_threads(tmp_path):
    everyone = threading.Barrier(32, timeout=30)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            everyone.wait()
            super().do_GET()

    data = random.Random(0).randbytes(2 << 20)
    (tmp_path / "a").write_bytes(data)
    with serving(functools.partial(Handler, directory=tmp_path)) as url:
        pipe = pipeline(lambda fn: fn.readers.file(files=f"{url}/a"), 32)
        assert bytes(pipe.run()[0].at(31)) == data
        pipe.close()
        everyone.abort()


def test_an_archive_needs_a_server_with_ranges(tmp_path):
    (tmp_path / "a.tar").write_bytes(bytes(1 << 20))
    with serving(
        functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as url:
        message = failure(lambda fn: fn.readers.webdataset(paths=f"{url}/a.tar", ext="jpg"))
    assert f"{url}/a.tar: the server ignores Range requests" in message


@pytest.mark.parametrize("ending", ["pipe.close()", ""])
def test_a_silent_server_delays_neither_close_nor_exit(ending, monkeypatch):
    monkeypatch.setenv("GODALI_STORAGE_TIMEOUT", "3600")
    script = f"""
import godali, socket
silent = socket.create_server(("127.0.0.1", 0))
url = "http://127.0.0.1:%d/a" % silent.getsockname()[1]
pipe = godali.Pipeline(4, 1, None)
with pipe:
    pipe.set_outputs(*godali.fn.readers.file(files=url))
pipe.build()
pipe.schedule_run()
connection, _ = silent.accept()
connection.recv(4096)
{ending}
assert {not ending} or connection.recv(1) == b""
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
