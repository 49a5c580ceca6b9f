"""Functional expression profiles as a transformer."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils.checks import check_number, check_option
from .._utils.frames import validate_wide
from .._utils.migration import MigrationMixin
from .._utils.typing import FloatArray, IntArray, MatrixLike
from ..selection import SAMSelector
from . import _modules
from ._enrich import as_gene_sets
from ._names import UnmatchedGenesError, genes_of_features, names_by_row
from ._sets import GeneSets

_SUMMARIES = {"mean": _modules.row_means, "median": _modules.row_medians}
_DIRECTIONS = np.array(["up", "", "down"], dtype=object)


class FunctionalProfile(MigrationMixin, TransformerMixin, BaseEstimator):
    """Summarise each sample over the gene sets that the selected genes enrich.

    The method of Wang et al. [1]_: select genes, find the modules (gene sets) that
    hold more of them than chance would give, keep the most specific modules, and
    average the selected genes of each. Genes that go up and genes that go down make
    separate columns. Everything is decided in `fit`, so a sample's profile depends
    on no other sample that is transformed with it.

    Read more in the :doc:`User Guide </guide/profiles>`.

    Parameters
    ----------
    gene_sets : GeneSets or mapping of str to iterable of str
        The candidate modules.
    selector : feature selector, default=None
        Any estimator with ``get_support``; None means ``SAMSelector(random_state=0)``.
        Directions come from its ``signs_``. Without them, each module is one column.
    summary : {"mean", "median"}, default="mean"
        How the genes of a module are averaged.
    alpha : float, default=0.05
        The largest hypergeometric p-value of a module. As in the paper it is not
        corrected: it ranks the modules, and is no claim of significance.
    min_size : int, default=5
        Sets with fewer measured genes are not used, nor those with one selected gene.
    feature_to_gene : mapping or array-like of shape (n_features,), default=None
        The gene that each feature measures, by feature name (a dict or a Series) or
        by position. A feature with no gene goes by its own name. Several features
        of one gene count as one gene, whose value is their mean.

    Attributes
    ----------
    modules_ : dict of ndarray
        One row for each output column, by ascending p-value: its name ``column``;
        the set's ``id`` and ``name``; the ``direction``, which is "up", "down" or
        empty; the ``p_value``; and tuples of the ``genes`` and ``features``
        averaged. If no set is enriched, all the selected genes form one module,
        with the id "selected genes" and a p-value of NaN.
    selector_ : feature selector
        The fitted clone of `selector`.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had string column names.

    See Also
    --------
    sklearn_uff.genesets.enrich : The full table of enrichment for a list of genes.
    SAMSelector : The default selector.

    Notes
    -----
    The background of the test is the genes that are both measured and in some set
    or, with fewer than 10 sets, all the measured genes.
    An enriched GO term is dropped if one of its descendants is enriched too; sets
    from a mapping or a GMT file have no hierarchy, and are all kept.

    References
    ----------
    .. [1] Wang et al., "Effects of replacing the unreliable cDNA microarray
       measurements on the disease classification based on gene expression profiles
       and functional modules", Bioinformatics 22, 2006.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff import FunctionalProfile
    >>> genes = [f"G{i}" for i in range(200)]
    >>> gene_sets = {"growth": genes[:10], "upkeep": genes[10:]}
    >>> X = np.random.default_rng(0).normal(size=(20, 200))
    >>> y = np.repeat(["normal", "tumour"], 10)
    >>> X[10:, :6] += [4, 4, 4, 4, -4, -4]
    >>> profile = FunctionalProfile(gene_sets, feature_to_gene=genes).fit(X, y)
    >>> profile.get_feature_names_out()
    array(['growth (up)', 'growth (down)'], dtype=object)
    >>> profile.modules_["genes"][1]
    ('G4', 'G5')
    """

    def __init__(
        self,
        gene_sets: Mapping[str, Iterable[str]],
        *,
        selector: Any = None,
        summary: str = "mean",
        alpha: float = 0.05,
        min_size: int = 5,
        feature_to_gene: Mapping[str, str] | ArrayLike | None = None,
    ) -> None:
        self.gene_sets = gene_sets
        self.selector = selector
        self.summary = summary
        self.alpha = alpha
        self.min_size = min_size
        self.feature_to_gene = feature_to_gene

    def fit(self, X: MatrixLike, y: ArrayLike | None = None, **params: Any) -> Self:
        """Select the genes and find the modules.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data. Unless `feature_to_gene` is given, a dataframe whose column
            names are genes.
        y : array-like of shape (n_samples,), default=None
            The classes, if the selector needs them.
        **params : dict
            Passed on to the selector's ``fit``, such as `groups` for paired SAM.

        Returns
        -------
        self : FunctionalProfile
            The fitted transformer.
        """
        check_option("summary", self.summary, _SUMMARIES)
        check_number("alpha", self.alpha, above=0, at_most=1)
        check_number("min_size", self.min_size, integer=True, at_least=1)
        gene_sets, selector = as_gene_sets(self.gene_sets), self._get_selector()
        if not hasattr(selector, "get_support"):
            raise TypeError(
                f"`selector` must be a selector, with get_support; got {selector!r}."
            )
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).selector.fit
        # The selector checks the values.
        self.selector_ = clone(selector).fit(X, y, **params)
        validate_data(self, X, skip_check_array=True)
        features = self._input_names(None)
        genes = genes_of_features(features.tolist(), self.feature_to_gene)
        try:
            columns = gene_sets._match(genes)
        except UnmatchedGenesError as error:
            raise UnmatchedGenesError(
                f"{error} `feature_to_gene` translates the names."
            ) from None

        self._selected = selected = self.selector_.get_support(indices=True)
        if selected.size == 0:
            raise ValueError(
                f"{selector!r} selected no features, so there is nothing to "
                "summarise. Make it less strict."
            )
        signs = getattr(self.selector_, "signs_", np.zeros(features.size))
        signs = np.sign(signs[selected]).astype(np.intp)
        self._build(gene_sets, columns, features, np.array(genes, dtype=object), signs)
        return self

    def _build(
        self,
        gene_sets: GeneSets,
        columns: IntArray,
        features: NDArray[np.object_],
        genes: NDArray[np.object_],
        signs: IntArray,
    ) -> None:
        """Lay out the output from all the features, and the selected ones' signs."""
        rows, p_values = _modules.find_modules(
            gene_sets, genes, columns, self._selected, self.alpha, self.min_size
        )
        features, genes = features[self._selected], genes[self._selected]
        self._signals, first = _modules.find_signals(genes, signs)
        if rows.size:
            ids, names = gene_sets._ids[rows], gene_sets._names[rows]
            members = gene_sets._holds(rows, columns[self._selected[first]])
        else:
            ids, names = np.array([["selected genes"], [""]], dtype=object)
            members = sparse.csr_array(np.ones((1, first.size), bool))
            p_values = np.array([np.nan])
        self._parts, module, sign = _modules.split_by_sign(members, signs[first])
        directions = _DIRECTIONS[1 - sign]
        labels = [
            " ".join(filter(None, [set_id, name, direction and f"({direction})"]))
            for set_id, name, direction in zip(
                ids[module], names[module], directions, strict=True
            )
        ]
        self.modules_ = {
            "column": np.array(labels, dtype=object),
            "id": ids[module],
            "name": names[module],
            "direction": directions,
            "p_value": p_values[module],
            "genes": names_by_row(self._parts, genes[first]),
            "features": names_by_row(
                (self._parts @ self._signals).sorted_indices(), features
            ),
        }

    def transform(self, X: MatrixLike) -> FloatArray:
        """Summarise each sample over the modules.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data.

        Returns
        -------
        profiles : ndarray of shape (n_samples, n_columns)
            One column for each row of `modules_`.
        """
        check_is_fitted(self, "modules_")
        X = validate_wide(
            self,
            X,
            accept_sparse=["csr", "csc"],
            dtype=[np.float64, np.float32],
            reset=False,
        )
        selected = X[:, self._selected].T
        if sparse.issparse(selected):
            selected = selected.toarray()
        signals = _modules.row_means(self._signals, selected)
        return _SUMMARIES[self.summary](self._parts, signals).T

    def get_feature_names_out(
        self, input_features: ArrayLike | None = None
    ) -> NDArray[np.object_]:
        """Return the names of the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in `fit`.

        Returns
        -------
        names : ndarray of str
            Such as "GO:0007155 cell adhesion (up)".
        """
        check_is_fitted(self, "modules_")
        self._input_names(input_features)
        return self.modules_["column"].copy()

    def get_metadata_routing(self) -> MetadataRouter:
        """Route the metadata of `fit` to the selector.

        Returns
        -------
        routing : MetadataRouter
            The routing.
        """
        mapping = MethodMapping()
        for caller in ("fit", "fit_transform"):
            mapping.add(caller=caller, callee="fit")
        router = MetadataRouter(owner=type(self).__name__)
        return router.add(selector=self._get_selector(), method_mapping=mapping)

    def _get_selector(self) -> Any:
        return SAMSelector(random_state=0) if self.selector is None else self.selector

    def _input_names(self, given: ArrayLike | None) -> NDArray[np.object_]:
        # scikit-learn's only public way to check input names, or to make them up.
        return OneToOneFeatureMixin.get_feature_names_out(self, given)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format": 2}

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        state = dict(state)
        # In format 1, which has no mark, the default SAM assumed equal variances.
        if state.pop("_format", 1) == 1 and state["selector"] is None:
            state["selector"] = SAMSelector(equal_var=True, random_state=0)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._get_selector())
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.target_tags.required = inner.target_tags.required
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
