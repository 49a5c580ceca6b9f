"""Refusing at once what a late stage of the analysis would refuse."""

import numpy as np
from scipy import sparse

from .._utils.checks import check_count, check_number
from .._utils.errors import Parameter, ParameterError
from .._utils.typing import MatrixLike
from ._dataset import Dataset, check_annotation
from ._estimators import MIN_SAMPLES
from ._options import Options

_CLASSES = "labels of at least two classes, and more samples than classes"
_DENSE = "a dense matrix: the zeros of a sparse one must stay zeros"
_UNBATCHED = "a dense matrix, or no batches: a sparse one cannot be centred as a whole"


def check_request(dataset: Dataset, options: Options) -> None:
    """Require a matrix that can be analysed, and options that suit it."""
    n_samples, n_features = dataset.data.shape
    if n_samples < MIN_SAMPLES or n_features < 2:
        doubt = " Is ", Parameter("features"), " the right way round?"
        raise ParameterError(
            f"At least {MIN_SAMPLES} samples and 2 features are needed; "
            f"{dataset.name} has {n_samples} and {n_features}.",
            *(doubt if dataset.format in ("table", "mtx") else ()),
        )
    _check_values(dataset.data)
    if options.select is not None:
        check_count("select", options.select)
    if options.clusters not in (None, "auto"):
        check_number(
            "clusters", options.clusters, integer=True, at_least=2, below=n_samples
        )
    if options.gene_column:
        check_annotation(dataset.annotations, "gene_column", options.gene_column)
    if options.max_missing is not None:
        check_number("max_missing", options.max_missing, at_least=0, at_most=1)
    if options.components is not None:
        check_number("components", options.components, integer=True, at_least=1)
    check_number("repeats", options.repeats, integer=True, at_least=2)
    check_number("seed", options.seed, integer=True, at_least=0, below=2**32)
    check_jobs(options.jobs)

    fewest = MIN_SAMPLES + (1 if options.paper else 2)
    n_classes = 0 if dataset.labels is None else len(set(dataset.labels))
    is_sparse = sparse.issparse(dataset.data)
    in_sparse_batches = is_sparse and dataset.batches is not None
    conflicts = [
        (options.stability and n_samples < fewest, "stability", f"{fewest} samples"),
        (options.sam and dataset.labels is None, "sam", Parameter("labels")),
        (options.sam and in_sparse_batches, "sam", _UNBATCHED),
        (options.paper and in_sparse_batches, "paper", _UNBATCHED),
        (is_sparse and (options.floor or 0) > 0, "floor", _DENSE),
        (is_sparse and options.pseudocount not in (None, 1), "pseudocount", _DENSE),
        (options.sam and not 1 < n_classes < n_samples, "sam", _CLASSES),
        (options.go and len(options.go) != 2, "go", "an OBO file and a GAF file"),
    ]
    for is_unmet, option, need in conflicts:
        if is_unmet:
            raise ParameterError(Parameter(option), " needs ", need, ".")
    if options.gmt and options.go:
        raise ParameterError(
            "Give ", Parameter("gmt"), " or ", Parameter("go"), ", but not both."
        )


def check_jobs(jobs: int) -> None:
    """Refuse zero cores; the library's own message offers Python's None."""
    if not jobs:
        raise ParameterError(Parameter("jobs"), " must be 1 or more, or -1 for all.")


def _check_values(X: MatrixLike) -> None:
    """Refuse a matrix that no analysis could start from."""
    values = X.data if sparse.issparse(X) else X
    if sparse.issparse(X) and np.isnan(values).any():
        raise ValueError(
            "This sparse matrix has gaps, which are imputed in dense ones only. "
            "Save it as a dense matrix, or with zeros in their place."
        )
    if not (values > 0).any() and not (values < 0).any():
        raise ValueError("The matrix holds nothing but zeros and gaps.")
