"""Per-sample conditions. Each program also runs as plain Python, on one sample at a time."""

import collections
import functools
import io
import random
import runpy
import types

import numpy as np
import pytest
from PIL import Image

import godali
from godali import fn, pipeline_def
from godali.pipeline import do_not_convert

NUMBERS = np.array([3, -2, 0, 7, 12, 5, -9, 8], np.int32)
Pair = collections.namedtuple("Pair", "low high")


def samples(batch):
    batch = batch.as_cpu() if hasattr(batch, "as_cpu") else batch
    return [np.array(batch[i]) for i in range(len(batch))]


def run(program, numbers=NUMBERS, lib=godali, device="cpu", **options):
    @lib.pipeline_def(batch_size=8, num_threads=1, device_id=None, enable_conditionals=True)
    def pipeline():
        return program(lib.fn.external_source(lambda: numbers, device=device))

    return [one.tolist() for one in samples(pipeline(**options).run()[0])]


def chain(x):
    if x < 0:
        y = -x
    elif x < 4:
        y = x * 10
    elif x < 8:
        y = 1
    else:
        y = x + 100
    return y


def nested(x):
    y = x + 1
    if x > 0:
        doubled = x * 2
        if doubled > 9:
            y = y + doubled
        y = y * 3
    return y


def early(x):
    if x < 0:
        return x - 1
    x = x * 2
    if x > 10:
        if x > 20:
            return 0
        return x
    return x + 1


def logical(x):
    if x > 0 and not x > 7 or x == -9:
        x = x * 5
    return x


def truths(x):
    return (x > 0 and x < 8) or not x


def containers(x):
    if x > 4:
        parts = {"pair": Pair(x, x + 1), "list": [x * 2]}
    else:
        parts = {"pair": Pair(x - 1, 7), "list": [x * 3]}
    return parts["pair"].low + parts["pair"].high * parts["list"][0]


def members(x):
    state, table = types.SimpleNamespace(value=x), {"key": x}
    if x > 4:
        state.value = x + 1
        table["key"] *= 2
    else:
        table["key"] = state.value - 5
    return state.value * table["key"]


def looped(x):
    for step in range(3):
        if step == 1:
            continue
        if x > 4:
            x = x - 4
    return x


class Base:
    def __call__(self, x):
        if x < 0:
            x = -x
        return x


class Derived(Base):
    __offset = 3

    def __call__(self, x):
        if x < 6:
            x = super().__call__(x) + self.__offset
        return x


def helpers(x):
    def local(value, by=2):
        if value > 8:
            return value * by
        return value

    return functools.partial(local, by=3)(Derived()(chain(x)))


def expression(x):
    return x * 2 if x > 4 else 1 if x else x - 3


def return_in_loop(x):
    for limit in (0, 4, 8):
        if x < limit:
            return x + limit
    return x * 2


def partly_returns(x):
    parts = {"sum": x}
    if x > 0:
        x = x + 1
        if x > 9:
            return x
        parts["sum"] = x * 2
        if x < 7:
            y = x - 1
            if y == 3:
                return 77
        else:
            y = x * 3
    elif x == 0:
        return -5
    else:
        y = 2
    return x * y + parts["sum"]


def indexed(x):
    values = [x, x + 1]
    for i in range(2):
        if values[i] > 4:
            fresh = {"value": None}
            fresh["value"] = values[i] * 2
        else:
            fresh = {}
            fresh["value"] = values[i] - 2
            values[i] = x * 7
        x = x + fresh["value"]
    return x + values[0] * values[1]


def numbers_as_truths(x):
    if x and x - 3 and x < 8:
        x = x + 50
    return x or 4


def lambdas(x):
    steps = [lambda v: v + 1 if v > 4 else v, lambda v: v * 2 if v < 0 else v]
    return functools.reduce(lambda v, step: step(v), steps, x)


def python_conditions(x):
    found = None
    for name in ("a", "b", "c"):
        try:
            if name == "b" and (found := name):
                break
        finally:
            x = x + 1
    if found is None or not found:
        return None
    return x


AS_IN_DALI = [chain, nested, early, logical, truths, containers, members, looped]
BEYOND_DALI = [
    partly_returns,
    helpers,
    expression,
    return_in_loop,
    indexed,
    numbers_as_truths,
    lambdas,
]


@pytest.mark.parametrize("program", [*AS_IN_DALI, *BEYOND_DALI, python_conditions])
def test_as_python(program, device):
    for numbers in (NUMBERS, NUMBERS[:1], NUMBERS[:0], NUMBERS[4:5], np.full(8, -1, np.int32)):
        expected = [program(int(x)) for x in numbers]
        assert run(program, numbers, device=device) == expected
    assert run(program, device=device, fuse=False) == [program(int(x)) for x in NUMBERS]


@pytest.mark.parametrize("program", AS_IN_DALI)
def test_as_dali(program, dali):
    assert run(program) == run(program, lib=dali)


def random_block(rng, depth):
    """The lines of a program of conditions, assignments and returns."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        a, b, number = rng.choice("xy"), rng.choice("xy"), rng.randint(-3, 9)
        if depth == 0 or rng.random() < 0.4:
            lines.append(rng.choice([f"{a} = {b} + {number}", f"{a} = x - y", f"{a} = {number}"]))
            continue
        tests = [f"{a} > {number}", f"not {a} < {number} or {b} == 3", f"x and y < {number}"]
        for head in [f"if {rng.choice(tests)}:", f"elif {b} < 0:", "else:"][: rng.randint(1, 3)]:
            body = random_block(rng, depth - 1) + ["return x * 3 + y"] * (rng.random() < 0.3)
            lines += [head, *(f"    {line}" for line in body)]
    return lines


@pytest.mark.parametrize("seed", range(20))
def test_random_programs_as_python(seed, device, tmp_path):
    lines = ["y = x * 2 - 5", *random_block(random.Random(seed), 3), "return x - 2 * y"]
    (tmp_path / "program.py").write_text("\n    ".join(["def program(x):", *lines]))
    program = runpy.run_path(str(tmp_path / "program.py"))["program"]
    for numbers in (NUMBERS, NUMBERS[seed % 7 :][:2]):
        # Using x keeps the batch size of a program that ignores it.
        result = run(lambda x: program(x) + 0 * x, numbers, device=device)
        assert result == [program(int(x)) for x in numbers]


def test_split_and_merge_by_hand(dali):
    def program(lib, x):
        chosen, others = lib.fn._conditional.split(x, predicate=(positive := x > 0))
        return lib.fn._conditional.merge(chosen * 2, others - 1, predicate=positive)

    assert run(functools.partial(program, godali)) == run(lambda x: program(dali, x), lib=dali)


def test_a_branch_draws_what_the_whole_batch_would():
    def inside(x):
        return fn.random.uniform(seed=5) if x > 0 else 9.0

    draws = run(lambda x: fn.random.uniform(x, seed=5))
    assert run(inside) == [draw if x > 0 else 9 for x, draw in zip(NUMBERS, draws, strict=True)]


def test_a_permutation_stays_within_its_branch():
    def program(x):
        if x > 0:
            x = fn.permute_batch(x, indices=fn.batch_permutation(no_fixed_points=True))
        return x

    result = np.array(run(program))
    assert sorted(result[NUMBERS > 0]) == sorted(NUMBERS[NUMBERS > 0])
    assert ((result == NUMBERS) == (NUMBERS <= 0)).all()


def photograph(level):
    file = io.BytesIO()
    Image.new("RGB", (16, 16), (level,) * 3).save(file, "JPEG", quality=100)
    return np.frombuffer(file.getvalue(), np.uint8)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_only_a_branchs_own_samples_can_fail(device, on_error):
    files = [photograph(10), photograph(20)[:30], photograph(30), photograph(40)[:30]]

    @pipeline_def(batch_size=4, enable_conditionals=True, on_error=on_error)
    def pipeline():
        data = fn.external_source(lambda: files)
        if fn.external_source(lambda: np.array([True, False, True, True])):
            return fn.resize(fn.decoders.image(data, device=device), size=(2, 2))
        return np.zeros((2, 2, 3), np.uint8)

    pipe = pipeline()
    if on_error == "raise":
        with pytest.raises(godali.GodaliError, match="decoders.image.*sample 3"):
            pipe.run()
    else:
        assert [one[0, 0, 0] for one in samples(pipe.run()[0])] == [10, 0, 30]
    assert [error.source for error in pipe.errors] == ["sample 3 of batch 0"]


def test_a_substitute_takes_its_own_branch(device, tmp_path):
    files = [tmp_path / f"{i}.jpg" for i in range(8)]
    for i, file in enumerate(files):
        file.write_bytes(photograph(10 * i)[: 30 if i in (2, 5) else None].tobytes())

    @pipeline_def(batch_size=8, seed=1, enable_conditionals=True, on_error="substitute")
    def pipeline():
        data, label = fn.readers.file(files=files)
        if label[0] > 3:
            return fn.decoders.image(data, device=device) + np.uint8(1), label
        return fn.decoders.image(data, device=device), label

    pipe = pipeline()
    images, labels = map(samples, pipe.run())
    assert [one[0, 0, 0] for one in images] == [10 * i + (i > 3) for (i,) in labels]
    assert [error.source for error in pipe.errors] == [str(files[2]), str(files[5])]


@pipeline_def(batch_size=16, seed=1, enable_conditionals=True)
def noisy(device):
    images = fn.random.uniform(shape=(32, 32, 3), device=device)
    if fn.random.coin_flip():
        images = fn.noise.gaussian(images)
    return images


def test_kept_batches_and_checkpoints(device):
    pipe = noisy(device)
    pipe.run()
    resumed = noisy(device, checkpoint=pipe.checkpoint(), memory_limit=2**26)
    kept = [pipe.run()[0] for _ in range(8)]
    for batch in kept:
        np.testing.assert_array_equal(samples(batch), samples(resumed.run()[0]))


def test_an_empty_branch_does_not_run(device):
    @pipeline_def(batch_size=8, enable_conditionals=True)
    def pipeline():
        x = fn.external_source(lambda: NUMBERS)
        y = x.gpu() if device == "gpu" else x
        if x > 100:
            y = fn.cast(y * 2, dtype=godali.types.INT32)
        return y

    pipe = pipeline()
    assert samples(pipe.run()[0]) == list(NUMBERS)
    assert not {"cast", "math.mul"} & set(pipe.stats()["stages"])
    assert "math.mul(%0, %" in pipe.explain() and "+ cast() if %" in pipe.explain()
    assert "segment 2" not in pipe.explain()


def one_sided(x):
    if x > 0:
        y = x
    return y


def no_return(x):
    if x > 0:
        return x


def breaks(x):
    for _ in range(2):
        if x > 0:
            break
    return x


def leaks(x):
    found = []
    if x > 0:
        found.append(x + 1)
    return found[0] + x


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (one_sided, r"y has no value after the if at .*test_conditionals.py:\d+: .* both"),
        (no_return, "both branches must return"),
        (breaks, "break and continue"),
        (leaks, "math.add .* exists only in a branch"),
        (lambda x: x if x > 0 else x * 0.5, "test_conditionals.py.* types int32 and float32"),
        (lambda x: x if x > 0 else fn.stack(x, x), "0 and 1 dimensions"),
        (lambda x: (x, x) if x > 0 else (x,), "the branches give"),
        (lambda x: 1 if fn.stack(x, x) else 2, "must be a number for each sample"),
    ],
)
def test_refused(program, message):
    with pytest.raises(godali.GodaliError, match=message):
        run(program)


def test_do_not_convert():
    with pytest.raises(TypeError, match="enable_conditionals"):
        run(do_not_convert(lambda x: chain(x)))


def test_errors_show_the_users_line():
    def program(x):
        if x > 0:
            x = fn.flip(x, sideways=True)
        return x

    with pytest.raises(godali.ArgumentError) as caught:
        run(program)
    assert "sideways=True" in str(
        next(e for e in caught.traceback if e.name == "program").statement
    )


def test_nesting_has_a_limit():
    node = fn.random.coin_flip()
    with pytest.raises(godali.ArgumentError, match="nested more than 256 deep"):
        for _ in range(257):
            node, _ = fn._conditional.split(node, predicate=node)
