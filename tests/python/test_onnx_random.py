"""The random operators: their distributions, and what their seeds promise."""

import numpy as np
import pytest
import sylvite

DRAWS = """m (float[n] p, float[1, 3] logits)
    => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f, int32[] g)
    <float ratio = {0.25}, bool training = {1}> {
    a = RandomUniform <shape = [40000], low = -1.0, high = 3.0, seed = 7.0> ()
    b = RandomUniformLike(p)
    c = RandomNormal <shape = [200, 200], mean = 2.0, scale = 3.0> ()
    d = RandomNormalLike(p)
    e = Bernoulli(p)
    f = Dropout <seed = 3> (p, ratio, training)
    g = Multinomial <sample_size = 40000> (logits)
}"""
INPUTS = {"p": np.full(40000, 0.3, np.float32), "logits": np.log(np.float32([[2, 0, 6]]) + 1e-30)}
MOMENTS = [(1, 16 / 12), (0.5, 1 / 12), (2, 9), (0, 1), (0.3, 0.21), (0.3, 0.03), (1.5, 0.75)]


def test_distributions(device, save):
    results = [x.ravel() for x in sylvite.compile(save(DRAWS), target=device).run(INPUTS).values()]
    for x, (mean, variance) in zip(results, MOMENTS, strict=True):
        assert x.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance / x.size))
        assert x.var() == pytest.approx(variance, rel=0.04)
    assert (abs(results[3]) > 2).mean() == pytest.approx(0.0455, abs=0.004)
    neighbours = [np.roll(x, 1) for x in results]
    np.testing.assert_allclose(np.corrcoef(results + neighbours), np.eye(14), atol=0.02)


def test_calls_differ_and_every_target_repeats_them(target, save):
    model, reference = (sylvite.compile(save(DRAWS), target=each) for each in (target, "reference"))
    first, second = (model.run(INPUTS)["b"] for _ in range(2))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02
    np.testing.assert_array_equal([reference.run(INPUTS)["b"] for _ in range(2)], [first, second])
    model.reset_state()
    np.testing.assert_array_equal(model.run(INPUTS)["b"], first)


def test_the_seed_chooses_the_numbers(save):
    texts = (DRAWS, DRAWS.replace("7.0", "8.0"))
    first, second = (sylvite.compile(save(text), target="reference").run(INPUTS)["a"] for text in texts)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02
