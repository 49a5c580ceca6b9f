"""Fitting the Pipeline: preparing the values, and selecting features."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectorMixin

from .._matrix import dense
from .._utils.errors import Parameter, ParameterError, ParameterWarning
from ..preparation import DataKind
from ..preprocessing import SampleNormalizer
from . import _estimators
from ._profile import depth_dependence, profile
from ._result import Result
from ._run import Run

#: Gottlieb et al. (2010) found UFF of use below this applicability, on linear values.
_APPLICABLE_BELOW = 0.8
#: What the user is told while each step of the pipeline runs, where it may be slow.
_STEP_STAGES = {"impute": "Filling the gaps", "select": "Scoring the features"}
_SET_ASIDE = {"filter": "barely seen", "gaps": "too many gaps"}
_AS_IS = DataKind("as-is", "you asked for the papers' analysis")


def fit_pipeline(run: Run) -> Result:
    """Prepare the values and select features, a step of the pipeline at a time."""
    options, script = run.options, run.script
    script.section("Preparing the values and selecting features")
    set_aside = _drop_flagged_features(run)
    kind = _estimators.find_kind(script["X"].value, run.dataset, options)
    if not (options.paper or options.log or options.cpm):
        _follow_kind(run, kind)
    dataset = run.dataset
    facts = profile(dataset.data, logarithms=kind.kind == "logs")
    pipeline = _estimators.make_pipeline(
        script["X"].value,
        kind.kind,
        options,
        has_batches=dataset.batches is not None,
    )
    script["pipeline"] = pipeline
    n_filled = 0
    for name, step in pipeline.steps:
        run.announce(_STEP_STAGES.get(name, "Preparing"))
        run.tune(step)
        columns = script["columns"].value
        if name == "impute":
            n_filled = int(np.isnan(script["X"].value).sum())
        _fit_step(run, name)
        if isinstance(step, SampleNormalizer):
            facts = facts.with_levels(step.levels_)
        if name in _SET_ASIDE:
            set_aside[columns[~step.get_support()]] = _SET_ASIDE[name]
    result = Result(
        dataset,
        options,
        facts,
        _AS_IS if options.paper else kind,
        pipeline,
        X=script["X"].value,
        kept=script["columns"].value,
        set_aside=set_aside,
        n_filled=n_filled,
        is_linear=kind.kind != "logs" and "log" not in pipeline.named_steps,
    )
    _judge_selection(result, kind.kind)
    return result


def _drop_flagged_features(run: Run) -> Any:
    """Start ``columns``, the file's features that are left; return why not all."""
    script, flags = run.script, run.dataset.flags.astype(object)
    if run.options.paper or not flags.any():
        script["columns"] = script.use(np.arange)(script["X"].shape[1])
        return np.full(flags.size, "", dtype=object)
    is_sound = script.use(np.equal)(script["matrix"].feature_flags, "")
    script["columns"] = script.use(np.flatnonzero)(is_sound)
    script["X"] = script["X"][:, script["columns"]]
    return flags


def _follow_kind(run: Run, kind: DataKind) -> None:
    """Warn of an unclear kind. Make all gaps NaN here, so their counts agree."""
    script, dataset = run.script, run.dataset
    if kind.unclear:
        doubt = ParameterWarning(f"{kind} Set ", Parameter("kind"), " to settle it.")
        warnings.warn(doubt, stacklevel=1)
    if sparse.issparse(dataset.data):
        if kind.kind != "intensities":
            return
        script["X"] = script["X"].toarray()
    if (marker := _estimators.gap_marker(script["X"].value, kind.kind)) is not None:
        X, data = script["X"], dense(dataset.data)
        script["X"] = script.use(np.where)(script.use(np.equal)(X, marker), np.nan, X)
        origin = [*dataset.origin, f"Took each {marker:g} for a gap."]
        data = np.where(data == marker, np.nan, data)
        run.dataset = replace(dataset, data=data, origin=origin)


def _fit_step(run: Run, name: str) -> None:
    script = run.script
    step, X = script["pipeline"][name], script["X"]
    if (
        name in ("impute", "batches")
        and run.options.stability
        and script.get("unaltered") is None
    ):
        script["unaltered"] = X
    if name == "select":
        in_batches = run.dataset.batches is not None and sparse.issparse(X.value)
        batch = {"batch": script["batches"]} if in_batches else {}
        script["selector"] = step.fit(X, **batch)
    elif name == "batches":
        labels = [] if run.dataset.labels is None else [script["labels"]]
        script["X"] = step.fit_transform(X, *labels, batch=script["batches"])
    else:
        script["X"] = step.fit_transform(X)
    if name != "select" and isinstance(step.value, SelectorMixin):
        script["columns"] = script["columns"][step.get_support()]
        if script["columns"].value.size < 2:
            raise ParameterError(
                "Fewer than 2 features are seen in enough samples. Check ",
                Parameter("max_missing" if name == "gaps" else "kind"),
                ".",
            )


def _judge_selection(result: Result, kind: str) -> None:
    """Add the paper's verdict where it holds, and for counts the share of depth."""
    options, selector = result.options, result.selector
    if selector.n_neighbors_ is None and result.is_linear:
        if selector.applicability_ >= _APPLICABLE_BELOW:
            result.suits_uff = False
        elif result.dataset.is_example:
            # Raw values pass too, for their few abundant features. The example's
            # were normalised by their authors.
            result.suits_uff = True
    if options.cpm or kind in _estimators.COUNTS:
        totals = result.profile.totals
        depth = totals if result.is_linear else np.log1p(np.maximum(totals, 0))
        result.depth = depth_dependence(result.X, selector.support_, depth)
