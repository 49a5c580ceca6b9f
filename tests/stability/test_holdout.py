import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sklearn_uff._resampling.holdout import SamplingUnits


@given(st.lists(st.integers(0, 3), min_size=2), st.data())
def test_every_class_gives_its_share_of_whole_groups(classes, data):
    count = data.draw(st.integers(1, len(classes)))
    y, groups = np.repeat(classes, 2), np.arange(2 * len(classes)) // 2
    drawn = SamplingUnits(len(y), y, groups).draw(count, np.random.default_rng(count))
    np.testing.assert_array_equal(drawn[::2], drawn[1::2])
    assert drawn.sum() == 2 * count
    shares = np.bincount(classes) * count / len(classes)
    assert (np.abs(np.bincount(classes, weights=drawn[::2]) - shares) < 1).all()


def test_every_sample_is_equally_likely():
    units, rng = SamplingUnits(10, [0] * 7 + [1] * 2 + [2]), np.random.default_rng(0)
    drawn = [units.draw(3, rng) for _ in range(2000)]
    np.testing.assert_allclose(np.mean(drawn, axis=0), 0.3, atol=0.04)


def test_a_target_of_distinct_integers_does_not_fix_the_draws():
    units, rng = SamplingUnits(20, np.arange(20)), np.random.default_rng(0)
    assert len({units.draw(10, rng).tobytes() for _ in range(20)}) == 20
