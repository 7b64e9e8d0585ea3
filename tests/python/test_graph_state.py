"""Parameters as state, and that nothing a graph depends on is silently frozen."""

import copy

import numpy as np
import pytest
import sylvite
from support.cells import assert_same, cell_of, eagerly
from sylvite import Parameter, Tensor, initializer, nn, ops

X = np.float32([1, 2])
SCALE = 2


class Counter(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = Parameter(initializer(0, 2, sylvite.float32), name="sum")

    def construct(self, x):
        before = ops.assign(self.total, self.total)
        ops.Assign()(self.total, self.total + x)
        return before, self.total


@pytest.fixture
def compiles(monkeypatch):
    """The targets of the compiles that calls make."""
    made, build = [], sylvite._graph.executor.build_model
    monkeypatch.setattr(
        sylvite._graph.executor,
        "build_model",
        lambda graph, target, **options: made.append(target) or build(graph, target, **options),
    )
    return made


def test_state_follows_its_parameter_everywhere(device, compiles):
    counter = Counter()
    assert_same(counter(X), (0 * X, X))
    assert_same(counter(np.int32([1, 2])), (X, 2 * X))
    assert_same(eagerly(counter, X), (2 * X, 3 * X))
    assert_same(counter(X), (3 * X, 4 * X))
    twin = copy.deepcopy(counter)
    counter.total.set_data([10, 20])
    assert_same(counter(X), (10 * X, 11 * X))
    assert len(compiles) == 2
    assert_same(cell_of(lambda: counter.total * 2)(), 22 * X)
    assert_same(twin(X), (4 * X, 5 * X))


def test_assign_casts_and_keeps_the_shape(evaluated):
    count = Parameter(Tensor([0], sylvite.int32))
    assert_same(cell_of(lambda x: ops.assign(count, x))(np.float32(2.9)), np.int32([2]))
    with pytest.raises(sylvite.Error, match=r"cannot take int32\[2\]; Assign keeps a parameter's shape"):
        cell_of(lambda x: ops.assign(count, x))(X)


def test_an_exported_model_has_its_own_state(device, tmp_path):
    counter = Counter()
    model = sylvite.compile(counter, X, target=device)
    if device != "reference":
        model.save(tmp_path)
        model = sylvite.load(tmp_path)
    model.run({"x": X})
    assert model.get_state()["sum"].tolist() == [1, 2]
    model.set_state({"sum": 5 * X})
    for wrong, message in [({"sum": X, "other": X}, 'no parameter "other"'), ({"sum": X[:1]}, r"needs float32\[2\]")]:
        with pytest.raises(sylvite.Error, match=message):
            model.set_state(wrong)
    assert {name: array.tolist() for name, array in model.run({"x": X}).items()} == {
        "output.0": [5, 10],
        "output.1": [6, 12],
    }
    model.reset_state()
    assert model.get_state()["sum"].tolist() == counter.total.tolist() == [0, 0]


class Everything(nn.Cell):
    def __init__(self):
        super().__init__()
        self.number, self.items, self.table = 1, [1], {"key": 1}
        self.array, self.tensor, self.weight = np.ones(2, np.float32), Tensor([1.0, 1.0]), Parameter([1.0, 1.0])
        self.layers, self.reduce = nn.SequentialCell(nn.LeakyReLU(0.5)), ops.ReduceSum()

    @property
    def offset(self):
        return sum(self.items) + self.table["key"]

    def activate(self, x):
        return self.layers(-x)

    def construct(self, x):
        y = x * self.number * SCALE + self.offset + self.array + self.tensor + self.weight + getattr(self, "later", 0)
        return self.reduce(self.activate(y))


def test_the_next_call_sees_every_change(evaluated, monkeypatch):
    net, seen = Everything(), []
    for change in [
        lambda: None,
        lambda: setattr(net, "number", 3),
        lambda: setattr(net, "later", 3),
        lambda: net.items.append(5),
        lambda: net.table.update(key=7),
        lambda: net.array.fill(9),
        lambda: net.tensor.__setitem__(0, 11),
        lambda: net.weight.set_data([13, 13]),
        lambda: ops.assign(net.weight, 15),
        lambda: net.weight.__setitem__(1, 17),
        lambda: setattr(net, "weight", Parameter([19.0, 19.0])),
        lambda: setattr(net.layers[0], "alpha", 0.25),
        lambda: net.layers.append(nn.Softsign()),
        lambda: setattr(net.reduce, "keep_dims", True),
        lambda: monkeypatch.setitem(globals(), "SCALE", 50),
        lambda: monkeypatch.setattr(Everything, "activate", lambda self, x: x),
    ]:
        change()
        result = net(X)
        assert_same(result, eagerly(net, X))
        assert result.tolist() not in seen
        seen.append(result.tolist())


def test_a_number_that_changes_compiles_once_unless_it_decides_a_shape(evaluated, compiles):
    cell = cell_of(lambda x, scale, copies: ops.tile(x * scale, (copies,)))
    for scale, copies in [(1.5, 1), (2.5, 1), (3.5, 2), (4.5, 1), (5.5, 2)]:
        assert_same(cell(X, scale, copies=copies), np.tile(X * scale, copies))
    assert len(compiles) == 2


def test_a_weight_that_keeps_changing_stops_causing_compiles(evaluated, compiles):
    layer = nn.Dense(2, 1, has_bias=False)
    for value in range(10):
        layer.weight.set_data(value)
        assert_same(layer(X), np.float32([3 * value]))
    assert len(compiles) == 3
