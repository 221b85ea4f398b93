"""`anonymous` replaces all that a model has learnt, wherever it is asked for."""

import numpy as np
import pytest
from support import Net, cli, files_of, write

import tosa_conformance as tosa
from tosa_conformance.generators.models import purposes
from tosa_conformance.generators.models.anonymous import anonymous

RANDOM = np.random.default_rng(0)
LEARNT = {
    "state": np.float32(RANDOM.normal(size=(1, 64, 1))),
    "palette": np.float32(RANDOM.normal(size=(1, 16, 1))),
    "indices": np.int32(RANDOM.integers(0, 16, (1, 64))),
    "places": np.int32(RANDOM.permutation(64)[None]),
    "temperature": np.float32([[[0.7316249]]]),
    "multipliers": np.int32(RANDOM.integers(1 << 30, 1 << 31, 32)),
    "shifts": np.int8(RANDOM.integers(31, 36, 32)),
    "table": np.int8(RANDOM.integers(-128, 128, 256)),
    "offset": np.int32([[123456789]]),
}
LIMIT = np.float32(5.4321)


@pytest.fixture
def model(tmp_path):
    net, shape = Net(), (1, 64, 1)
    types = {"f": "f32", "i": "i32"}
    own = {
        name: net.const("i8" if a.itemsize == 1 else types[a.dtype.kind], a)
        for name, a in LEARNT.items()
        if name != "state"
    }
    variable = {"variable": "v", "var_shape": shape, "type": tosa.DType.F32}
    net.block.nodes.append(
        tosa.Node("VARIABLE", [], [], variable | {"initial_value": LEARNT["state"]})
    )
    x = net.op(
        "ADD",
        net.input("f32", np.zeros(shape)),
        net.op("VARIABLE_READ", dtype="f32", shape=shape, variable="v"),
    )
    weights = net.op("GATHER", own["palette"], own["indices"], shape=shape)
    x = net.op("MUL", net.op("SCATTER", x, own["places"], weights, shape=shape), own["temperature"])
    x = net.op("CLAMP", x, min_val=0.0, max_val=float(LIMIT), nan_mode="IGNORE")
    wide = net.op("SUB", net.input("i32", np.zeros((2, 32))), own["offset"])
    flags = dict.fromkeys(["input_unsigned", "output_unsigned"], False)
    flags |= {"scale32": True, "per_channel": True, "rounding_mode": "SINGLE_ROUND"}
    operands = own["multipliers"], own["shifts"], net.const("i32", [0]), net.const("i8", [3])
    narrow = net.op("RESCALE", wide, *operands, dtype="i8", shape=(2, 32), **flags)
    return net.saved(tmp_path, x, net.op("TABLE", narrow, own["table"], shape=(2, 32)))


def kept_in(contents):
    return {
        name for name, data in (LEARNT | {"limit": LIMIT}).items() if data.tobytes() in contents
    }


@pytest.mark.parametrize("seed", range(4))
def test_nothing_learnt_is_left_and_the_model_stays_valid(model, seed):
    assert kept_in(model.read_bytes()) == {*LEARNT, "limit"}
    cases = list(tosa.cases(model=model, anonymous=True, seed=seed))
    assert {case.verdict for case in cases} == {"valid"}
    assert kept_in(b"".join(case.model.flatbuffer for case in cases)) == set()


def test_round_numbers_stay():
    net, values = (
        Net(),
        [
            ("f32", 0.5),
            ("f32", 6),
            ("f32", -np.inf),
            ("i32", 0xFFFF),
            ("i32", 1 << 30),
            ("i32", 31),
        ],
    )
    graph = net.model(*(net.const(dtype, [value]) for dtype, value in values)).graph
    assert [*anonymous(graph, 0).main.constants().values()] == [value for _, value in values]


@pytest.mark.parametrize("command", [["import"], ["export", "--model"], ["shrink", "--model"]])
def test_the_setting_holds_for_any_model_and_any_command(model, tmp_path, command):
    settings = (
        '[tool.tosa-conformance]\nanonymous = true\nmodel = "other.tosa"\nbackend = "mine:run"'
    )
    write(tmp_path / "pyproject.toml", settings)
    write(tmp_path / "mine.py", "def run(model, inputs):\n    return []")
    assert "--anonymous replaces" in cli(*command, model, "-o", "out", cwd=tmp_path)
    assert kept_in(b"".join(files_of(tmp_path / "out").values())) == set()
    cli("list", "abs/basic", cwd=tmp_path)


def test_each_use_is_looked_at_once(monkeypatch):
    class Counting(dict):
        count = 0

        def __getitem__(self, name):
            self.count += 1
            return super().__getitem__(name)

    monkeypatch.setattr(purposes, "OPERATORS", operators := Counting(purposes.OPERATORS))
    x = (net := Net()).input("i32", [0, 0])
    for _ in range(200):
        x = net.op("ADD", x, net.const("i32", [1, 2]))
    anonymous(net.model(x).graph, 0)
    assert operators.count == 400
