"""Random programs give the same results and leave the same state, eagerly and compiled."""

import runpy

import numpy as np
import pytest
from support.cells import assert_same, eagerly
from support.programs import random_program
from sylvite import Tensor, context

SEEDS = {"reference": range(60), "native": range(60, 75), "web": range(75, 90)}
LONG_SEEDS = {"reference": range(100, 700), "native": range(700, 850), "web": range(850, 1000)}


def cases(seeds, marks=()):
    return [pytest.param(device, seed, marks=marks) for device in seeds for seed in seeds[device]]


@pytest.mark.parametrize(("device_target", "seed"), cases(SEEDS) + cases(LONG_SEEDS, pytest.mark.long))
def test_eager_and_compiled_agree(device_target, seed, tmp_path):
    context.set_context(device_target=device_target)
    path = tmp_path / "program.py"
    path.write_text(random_program(seed))
    program = runpy.run_path(str(path))["Program"]
    eager, compiled = program(), program()
    random = np.random.default_rng(seed)
    for _ in range(6):
        tensors = [Tensor(random.integers(-4, 6, shape, np.int32)) for shape in ((), (), 4, 4)]
        arguments = [*tensors, *random.integers(-4, 6, 2).tolist()]
        assert_same(compiled(*arguments), eagerly(eager, *arguments), tolerance=0)
    assert_same(compiled.parameters_dict(), eager.parameters_dict(), tolerance=0)
