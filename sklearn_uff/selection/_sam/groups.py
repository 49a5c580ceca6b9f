"""Samples that belong together: pairs, and replicates of a subject."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from ..._resampling.holdout import codes_of
from ..._utils.errors import Parameter, ParameterError
from ..._utils.labels import refuse_missing
from ..._utils.typing import IntArray, MatrixLike
from .design import row_means

_GROUPS, _PAIRED = Parameter("groups"), Parameter("paired", True)


def _encode_groups(groups: Any, n_samples: int) -> tuple[np.ndarray, IntArray]:
    refuse_missing("groups", groups)
    groups = column_or_1d(groups)
    if groups.size != n_samples:
        raise ParameterError(
            f"Each of the {n_samples} samples needs a group; got {groups.size} "
            "values in ",
            _GROUPS,
            ".",
        )
    return np.unique(groups, return_inverse=True)


def find_pairs(labels: IntArray, groups: Any) -> tuple[IntArray, ...]:
    """Return the rows of the first class, and the row of each one's partner."""
    if groups is None:
        raise ParameterError(
            _PAIRED,
            " needs ",
            _GROUPS,
            ", the pair of each sample. In a Pipeline, pass it to fit as "
            "<step name>__groups.",
        )
    if labels.max() != 1:
        raise ParameterError(
            _PAIRED, f" needs two classes; got {labels.max() + 1} classes."
        )
    names, pairs = _encode_groups(groups, labels.size)
    slots = 2 * pairs + labels
    counts = np.bincount(slots, minlength=2 * names.size).reshape(-1, 2)
    if broken := names[(counts != 1).any(axis=1)].tolist():
        raise ValueError(
            "Each group must hold one sample of each class, which these do not: "
            f"{broken[:5]}. In cross-validation, keep pairs together with "
            "LeaveOneGroupOut or GroupKFold."
        )
    return tuple(np.argsort(slots).reshape(-1, 2).T)


def average_groups(
    X: MatrixLike, labels: IntArray, groups: Any, batches: IntArray
) -> tuple[MatrixLike, IntArray, IntArray | None]:
    """Return one row for each class in each group, with its label and its block.

    Replicates are averaged, so that they are shuffled together and count once. A group
    with several classes is a block, within which its labels move; the other groups
    make one block in each batch. Blocks are centred, since what differs between them
    is no evidence. They are None if there would be only that one.
    """
    groups = np.arange(labels.size) if groups is None else groups
    codes, n_classes = _encode_groups(groups, labels.size)[1], labels.max() + 1
    cells, first, cell_of = np.unique(
        codes * n_classes + labels, return_index=True, return_inverse=True
    )
    group_of, cell_labels = np.divmod(cells, n_classes)
    if cells.size <= n_classes:
        raise ParameterError(
            "Each class lies in a single one of the ",
            _GROUPS,
            ", so nothing shows how much groups differ by chance. SAM needs "
            "independent replicates; name those, or leave the groups out.",
        )
    mixed = np.bincount(group_of)[group_of] > 1
    has_blocks = mixed.any() or batches.any()
    if cells.size == labels.size and not has_blocks:
        return X, labels, None
    # Subtracting a row first leaves exact zeros in a constant feature.
    averages = row_means(X if sparse.issparse(X) else X - X[0].astype(float), cell_of)
    if not has_blocks:
        return averages, cell_labels, None
    blocks = codes_of(np.where(mixed, group_of, -1 - batches[first]))
    averages = averages.toarray() if sparse.issparse(averages) else averages
    return averages - row_means(averages, blocks)[blocks], cell_labels, blocks
