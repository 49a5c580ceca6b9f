"""The judge of a selection: do known classes cluster on the features that it keeps?"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, euclidean_distances
from sklearn.utils import Bunch
from sklearn.utils.extmath import randomized_svd

from tests import real_data

#: The labelled sets of ``matrices/``, with their scales; ``labelled/`` stores its own.
_MATRICES = {
    "srbct": "linear",
    "golub72": "linear",
    "alon_colon": "linear",
    "leukemia48_symbols": "linear",
    "singh_prostate_symbols": "linear",
    "alizadeh96": "log",
    "ups1_spikein_lfq": "linear",
}
#: Logs of ratios, centred or standardised values: no level is common to the samples.
AROUND_ZERO = [
    "alizadeh96",
    "ds_bredel_2005",
    "ds_liang_2005",
    "ds_tomlins_2006",
    "liver_toxicity",
    "lymphoma62",
    "nci60",
    "sorlie",
    "su",
]
BULK = sorted(
    {
        *_MATRICES,
        *AROUND_ZERO,
        "bladderbatch",
        "cervical_mirna",
        "chiaretti_BT",
        "chiaretti_Bmol",
        "christensen",
        "diubi",
        "ds_bhattacharjee_2001",
        "ds_dyrskjot_2003",
        "ds_laiho_2007",
        "ds_pomeroy_2002_v2",
        "ds_risinger_2003",
        "ds_su_2001",
        "ds_yeoh_2002_v2",
        "lin_tissues",
    }
)
CELLS = [
    "sc_buettner_log",
    "sc_goolam",
    "sc_mix_celseq2_5cl",
    "sc_mouse_bladder",
    "sc_rnamix_celseq2",
]
BULK_SIZES, CELL_SIZES = (50, 100, 200, 400), (100, 300, 1000)


def load(name):
    """Return ``X`` as stored, the authors' classes ``y`` as codes, and ``scale``."""
    if name in _MATRICES:
        data = real_data.load_matrix(name)
        data.scale = _MATRICES[name]
    else:
        with np.load(real_data.folder() / "labelled" / f"{name}.npz") as stored:
            data = Bunch(**stored)
        data.X, data.scale = data.X.astype(np.float64), str(data.scale)
    data.y = np.unique(data.y, return_inverse=True)[1]
    data.cells = name in CELLS
    return data


def kept_columns(data):
    """Mask the features that are at least half observed or, as counts, seen thrice."""
    kept = np.isnan(data.X).mean(axis=0) <= 0.5
    return kept & ((data.X > 0).sum(axis=0) >= 3) if data.scale == "counts" else kept


def prepare(data):
    """Return the matrix that every method selects from, without the package."""
    X = data.X[:, kept_columns(data)]
    if data.scale == "counts":
        totals = X.sum(axis=1, keepdims=True)
        X = np.log2(X / totals * (np.median(totals) if data.cells else 1e6) + 1)
    elif data.scale == "linear":
        X = np.log2(np.maximum(X, np.percentile(X[X > 0], 1)))
    return np.where(np.isnan(X), np.nanmean(X, axis=0), X)


def _coordinates(X):
    """Return the samples on their principal axes: all, or 50 above 300 samples."""
    X = X - X.mean(axis=0)
    if len(X) > 300:
        U, s, _ = randomized_svd(X, min(50, X.shape[1]), n_iter=4, random_state=0)
        return U * s
    if X.shape[1] <= len(X):
        return X
    values, vectors = np.linalg.eigh(X @ X.T)
    return vectors * np.sqrt(np.maximum(values, 0))


def rand(X, y):
    """The adjusted Rand index of k-means and of Ward, given the number of classes."""
    points, k = _coordinates(X), y.max() + 1
    by_kmeans = KMeans(k, n_init=10, random_state=0).fit_predict(points)
    tree = ward(squareform(euclidean_distances(points), checks=False))
    by_ward = fcluster(tree, k, "maxclust")
    return np.mean([adjusted_rand_score(y, found) for found in (by_kmeans, by_ward)])


def near(X, y):
    """The share of each sample's three nearest neighbours that are of its class."""
    distances = euclidean_distances(_coordinates(X))
    np.fill_diagonal(distances, np.inf)
    return np.mean(y[np.argpartition(distances, 2, axis=1)[:, :3]] == y[:, None])


def judge(X, y, scores, *, cells=False):
    """Return Rand and Near, averaged over lists of the best features by `scores`."""
    order = np.argsort(-scores, kind="stable")
    sizes = [k for k in (CELL_SIZES if cells else BULK_SIZES) if k <= X.shape[1] / 2]
    lists = [X[:, order[:size]] for size in sizes]
    return np.mean([[rand(kept, y), near(kept, y)] for kept in lists], axis=0)


def with_noise_columns(X, count, seed=0):
    """Append Gaussian columns, as variable as the features are on average."""
    spread = np.sqrt(X.var(axis=0).mean())
    noise = np.random.default_rng(seed).normal(0, spread, (len(X), count))
    return np.hstack([X, noise])


def with_batches(X, seed=0):
    """Deal the samples into three batches, each of which shifts a fifth of features.

    The shifts are 1.5 times the features' SD, which hides the classes altogether.
    """
    rng = np.random.default_rng(seed)
    batch = rng.permutation(len(X)) % 3
    shifted = rng.random(X.shape[1]) < 0.2
    shifts = rng.normal(0, 1.5 * np.sqrt(X.var(axis=0).mean()), (3, X.shape[1]))
    return X + (shifts * shifted)[batch], batch
