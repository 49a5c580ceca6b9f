"""Awkward matrices, and the tolerance that counts as exact."""

import numpy as np
from hypothesis import strategies as st


def assert_exact(actual, expected, largest=None):
    largest = np.abs(expected).max() if largest is None else largest
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9 * largest + 1e-12)


def graded(rng, n, m, decades):
    """A matrix whose singular values fall evenly over that many decades."""
    k = min(n, m)
    left, right = (np.linalg.qr(rng.normal(size=(side, k)))[0] for side in (n, m))
    return left * np.logspace(0, -decades, k) @ right.T


def _awkward():
    rng = np.random.default_rng(0)
    wide = rng.lognormal(size=(8, 40))

    def scaled(*factors):
        return wide * np.r_[factors, np.ones(40 - len(factors))]

    return {
        "wide": wide,
        "square": rng.normal(size=(12, 12)),
        "nearly square": rng.normal(size=(12, 13)),
        "identity": np.eye(6),
        "two identities": np.hstack([np.eye(4), np.eye(4)]),
        "2 x 2": np.array([[1.0, 2], [3, 5]]),
        "2 x 3": np.array([[1.0, 2, 3], [4, 5, 7]]),
        "rank one": np.outer(wide[:, 0], wide[0]),
        "rank three": rng.normal(size=(9, 3)) @ rng.normal(size=(3, 30)),
        "repeated rows": wide[[0, 1, 2, 0, 1, 3, 3]],
        "zero and constant columns": np.c_[wide, np.zeros(8), np.full(8, 0.1)],
        "one non-zero column": scaled(1, *np.zeros(39)),
        "half dominant": scaled(9),
        "dominant": scaled(1e3),
        "very dominant": scaled(1e9),
        "several large": scaled(1e6, 1e6, 1e4, 1e2),
        "large offset": wide + 1e6,
        "huge offset": wide + 1e9,
        "graded": graded(rng, 10, 30, 10),
        "1e200": wide * 1e200,
        "1e-200": wide * 1e-200,
        "1e306": wide * 1e306,
        "subnormal": wide * 1e-315,
        "float32": wide.astype(np.float32),
        "float32 at 1e30": (wide * 1e30).astype(np.float32),
        "integers": rng.integers(0, 250, (7, 25)).astype(np.uint8),
        "booleans": rng.random((7, 25)) < 0.4,
    }


AWKWARD = _awkward()


@st.composite
def matrices(draw):
    """Matrices of any shape and rank, with graded spectra, large items and offsets."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n, m = draw(st.integers(2, 12)), draw(st.integers(2, 24))
    X = graded(rng, n, m, draw(st.sampled_from([0, 1, 3, 6, 12, 40])))
    for _ in range(draw(st.integers(0, 3))):
        X[:, rng.integers(m)] *= draw(st.sampled_from([0.0, 1e-6, 3.0, 30.0, 1e5]))
    X += draw(st.sampled_from([0, 0, 1, 1e4])) * np.abs(X).max()
    if not X.any():
        X[0, 0] = 1
    X *= draw(st.sampled_from([1, 1, 1e200, 1e-200]))
    return X.T if draw(st.booleans()) else X
