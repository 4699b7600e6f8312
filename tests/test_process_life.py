"""Ctrl-C, forks and the interpreter's exit, each in a process of its own."""

import subprocess
import sys
import textwrap

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
from godali import fn, pipeline_def

@pipeline_def(batch_size=8)
def busy(device="cpu"):
    images = fn.external_source(lambda: np.ones((8, 64, 64, 3), np.uint8), layout="HWC")
    return fn.resize(images, size=[256, 256], device=device)

# A shell starts background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt_soon():
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()

def in_child(work):
    sys.stdout.flush()
    if os.fork() == 0:
        work()
        sys.exit()
    assert os.wait()[1] == 0
"""


def run(program, *arguments):
    """Returns the words that a program prints. It must end, and end quietly."""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c"]
    command += [PRELUDE + textwrap.dedent(program), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def test_import_loads_no_library():
    assert run("print('libgodali' in open('/proc/self/maps').read())") == ["False"]


def test_ctrl_c_ends_a_wait():
    program = """
        pipe = pipeline_def(lambda: fn.external_source(name="x", blocking=True), batch_size=1)()
        pipe.build()
        try:
            interrupt_soon()
            pipe.run()
        except KeyboardInterrupt:
            print("interrupted", pipe.run(x=np.array([7]))[0].at(0))
    """
    assert run(program) == ["interrupted", "7"]


def test_ctrl_c_loses_no_batch_that_arrives_with_it():
    program = """
        pipe = pipeline_def(lambda: fn.external_source(name="x", blocking=True), batch_size=1)()
        pipe.build()

        def interrupt_and_feed():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            pipe.feed_input("x", np.array([7]))

        try:
            threading.Timer(0.32, interrupt_and_feed).start()
            pipe.run()
        except KeyboardInterrupt:
            print(pipe.run()[0].at(0))
    """
    assert run(program) == ["7"]


def test_ctrl_c_and_exit_while_a_build_is_stuck():
    program = """
        import socket
        silent = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/list"
        pipe = pipeline_def(lambda: fn.readers.file(file_list=url), batch_size=1)()
        try:
            interrupt_soon()
            pipe.build()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run(program) == ["interrupted"]


def test_a_child_forked_before_first_use_works():
    program = """
        in_child(lambda: print(len(busy().run()[0])))
        print(len(busy().run()[0]))
    """
    assert run(program) == ["8", "8"]


def test_a_child_forked_after_first_use_gets_an_error(device):
    program = """
        pipe = busy(sys.argv[1])
        kept = [pipe.run()[0]]
        kept.append(kept[0].as_tensor().__dlpack__())

        def child():
            for use in (pipe.run, pipe.stats, pipe.close, busy):
                try:
                    use()
                except RuntimeError as error:
                    print("forked" in str(error))
            kept.clear()

        in_child(child)
        print(len(pipe.run()[0]))
    """
    assert run(program, device) == ["True"] * 4 + ["8"]


def test_exit_with_everything_alive(device):
    program = """
        pipe = busy(sys.argv[1])
        batch = pipe.run()[0]
        capsule, array = batch[0].__dlpack__(), np.from_dlpack(batch[1].as_cpu())
        cycle = [pipe, batch, batch[2].__dlpack__(max_version=(1, 0))]
        cycle.append(cycle)

        def consume(pipe):
            try:
                while True:
                    pipe.run()[0].as_tensor().__dlpack__()
            except RuntimeError:
                pass

        threading.Thread(target=consume, args=(busy(sys.argv[1]),), daemon=True).start()
        time.sleep(0.2)
        print(array.max())
    """
    assert run(program, device) == ["1"]


def test_exit_while_a_worker_is_stuck():
    program = """
        def source(iteration):
            time.sleep(1000 * (iteration > 1))
            return np.ones(1)

        pipe = pipeline_def(lambda: fn.external_source(source, parallel=True), batch_size=1)()
        print(len(pipe.run()[0]))
    """
    assert run(program) == ["1"]
