"""What was done, in words. They are read off the fitted estimators, and so are true."""

from collections import Counter
from collections.abc import Iterator
from functools import singledispatch
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.cluster import KMeans
from sklearn.preprocessing import FunctionTransformer

from .. import __version__
from ..cluster import QuantumClustering
from ..preprocessing import (
    BatchCenterer,
    DetectionFilter,
    Log2Transformer,
    SampleNormalizer,
)
from ..selection import MissingRateFilter
from ._options import IMPUTERS, KINDS
from ._result import ENRICHMENT_FDR, MIN_SET_SIZE, Result

#: Sound samples' levels differ by this factor, so a smaller one explains no flag.
_NOTABLE_RATIO = 1.4


def _some(count: Any, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def describe_kind(result: Result) -> str:
    """Say what kind of values the preparation was chosen for, and why."""
    kind, reason, unclear = result.kind
    if kind not in KINDS:
        return "The values were scored as in the papers, with no automatic preparation."
    doubt = " That is not certain." if unclear else ""
    return f"The values were taken as {KINDS[kind]}, because {reason}.{doubt}"


def describe_preparation(result: Result) -> list[str]:
    """Return a sentence for each step that changed the matrix before it was scored."""
    sentences = [_step(step, result) for _, step in result.pipeline.steps[:-1]]
    flags = Counter(
        filter(None, result.set_aside[result.set_aside == result.dataset.flags])
    )
    if flags:
        counts = ", ".join(f"{flag}: {count:,}" for flag, count in flags.most_common())
        marked = _some(flags.total(), "feature")
        sentences.insert(0, f"Set aside {marked} that the file marks ({counts}).")
    return list(filter(None, sentences))


def is_normalised(result: Result) -> bool:
    """Tell whether the preparation evened out the samples' levels."""
    return any(
        isinstance(step, SampleNormalizer) or getattr(step, "per_million", False)
        for _, step in result.pipeline.steps
    )


@singledispatch
def _step(imputer: Any, result: Result) -> str:
    """Describe a fitted step, or return "" if it did nothing. Imputers land here."""
    if not result.n_filled:
        return ""
    fill = dict(IMPUTERS.values())[type(imputer).__name__]
    share = _percent(result.n_filled / np.prod(result.X.shape))
    return (
        f"Filled {_some(result.n_filled, 'gap')} ({share} of the values) from {fill}."
    )


@_step.register
def _(step: FunctionTransformer, result: Result) -> str:
    return ""


@_step.register
def _(step: DetectionFilter, result: Result) -> str:
    required = _some(step.min_samples_, "sample")
    return _set_aside(step, f"detected in fewer than {required}")


@_step.register
def _(step: MissingRateFilter, result: Result) -> str:
    return _set_aside(
        step, f"with a missing rate above {_percent(step.max_missing_rate)}"
    )


def _set_aside(step: Any, why: str) -> str:
    count = np.count_nonzero(~step.get_support())
    return f"Set aside {_some(count, 'feature')} {why}." if count else ""


@_step.register
def _(step: SampleNormalizer, result: Result) -> str:
    if step.method == "total":
        return f"Scaled each sample to the median total of {step.reference_:,.0f}."
    anchors = _some(step.anchors_.size, "feature")
    if step.method == "median":
        text = f"Aligned the samples' levels by their median difference over {anchors}"
        return text + ("." if step.floor_ is None else ", keeping the floor in place.")
    return f"Divided each sample by its median-of-ratios size factor, from {anchors}."


@_step.register
def _(step: Log2Transformer, result: Result) -> str:
    text = "Took log2 of " + (
        "counts per million" if step.per_million else "the values"
    )
    if step.floor_ is not None:
        floor = np.format_float_positional(step.floor_, 6, fractional=False, trim="-")
        text += f", raised to at least {floor}"
    if step.pseudocount:
        text += f", plus {step.pseudocount:g}"
    if not np.isnan(step.missing_values_):
        text += f"; any {step.missing_values_:g} counted as a gap"
    return text + "."


@_step.register
def _(step: BatchCenterer, result: Result) -> str:
    if (count := len(step.batches_)) == 1:
        return "Centred nothing, since all the samples are in one batch."
    return f"Gave each feature the same mean in the {count:,} batches."


def describe_reasons(result: Result, row: int) -> str:
    """Say why a sample is flagged, in words that follow its name."""
    profile = result.profile
    ratio = 2 ** profile.levels[row]
    level = f"it has {ratio:.2g} times the median sample's level"
    # UDO can find a signal weak or strong where the total in the file is ordinary.
    weak = level if ratio < 1 / _NOTABLE_RATIO else "its signal is unusually weak"
    strong = level if ratio > _NOTABLE_RATIO else "its signal is unusually strong"
    missing = profile.sample_missing
    words = {
        "dead": "is dead: its values do not vary",
        "dim": f"is dim: {weak}",
        "bright": f"is bright: {strong}",
        "pattern": "is unlike the other samples in its pattern",
        "many gaps": f"has many gaps: {missing[row]:.0%} of its values, against "
        f"{np.median(missing):.0%} in the median sample",
    }
    return "; it ".join(words[reason] for reason in result.reasons[row].split(", "))


def describe_methods(result: Result) -> list[str]:
    """Return the whole analysis as sentences for a paper's methods."""
    sentences = [
        *result.dataset.origin,
        describe_kind(result),
        *describe_preparation(result),
        _selection(result),
        _outliers(result),
    ]
    if result.clusters is not None:
        sentences.append(_clustering(result))
    if result.sam is not None:
        sentences.append(_sam(result))
    if result.stability is not None:
        sentences.extend(_stability(result.stability))
    if result.enrichment is not None:
        sentences.append(_enrichment(result))
    software = f"sklearn-uff {__version__} and scikit-learn {sklearn.__version__}"
    return [*sentences, f"Used {software}, with the random seed {result.options.seed}."]


def _selection(result: Result) -> str:
    selector = result.selector
    text = (
        f"Scored {_some(selector.n_features_in_, 'feature')} by unsupervised feature "
        "filtering (UFF; Varshavsky et al. 2007)"
    )
    if selector.n_neighbors_ is not None:
        neighbours = _some(selector.n_neighbors_, "nearest neighbour")
        text += f", in its local form, which smooths each sample over its {neighbours}"
    if selector.n_components:
        text += f", on the {selector.n_components} leading components"
    if _has_uncentred_batches(result):
        text += ", within each batch"
    count, cut = selector.support_.sum(), selector.selection_threshold_
    if np.isnan(cut):
        return f"{text}. Selected the best {count:,}."
    rule = f"with a score over {selector.n_std:g} SD above the mean"
    if cut != selector.threshold_:
        rule += " of all but the negative group, since none passed that cut over all"
    return f"{text}. Selected the {count:,} {rule}."


def _has_uncentred_batches(result: Result) -> bool:
    """Tell whether X still holds batch effects, as a sparse matrix must."""
    steps = result.pipeline.named_steps.values()
    centred = any(isinstance(step, BatchCenterer) for step in steps)
    return result.dataset.batches is not None and not centred


def _outliers(result: Result) -> str:
    detector = result.detector
    text = (
        "Scored the samples by unsupervised detection of outliers (UDO; Gottlieb et "
        "al. 2010)"
    )
    if detector.n_components:
        text += f" on the {detector.n_components} leading components"
    if detector.n_std == "auto":
        rule = (
            f"whose outlier degree, distance or level lay over {-detector.offset_:.1f} "
            "robust SDs from the median"
        )
    else:
        rule = f"whose outlier degree lay over {detector.n_std:g} SD above the mean"
    by_detector = np.count_nonzero(detector.reasons_ != "")
    text += f", and flagged {by_detector:,} {rule}."
    if more := result.flagged.sum() - by_detector:
        text += f" Flagged {more:,} more for a low level or many gaps in the file."
    return text + " No flagged sample was removed."


def _clustering(result: Result) -> str:
    clusterer, features = result.clusterer, "the selected features"
    if _has_uncentred_batches(result):
        features += ", centred by batch"
    found = f"Found {_some(len(result.markers) or 1, 'cluster')} in {features}"
    if isinstance(clusterer, KMeans):
        return (
            f"Put the samples into {clusterer.n_clusters} clusters by k-means, as the "
            f"best of {clusterer.n_init} starts, on {features}."
        )
    if isinstance(clusterer, QuantumClustering):
        return f"{found}, by Quantum Clustering."
    tested = "all scored features"
    if _has_uncentred_batches(result):
        count = clusterer.n_features_in_
        tested = f"the {count:,} most variable features, centred by batch"
    test = f"Tested for clusters in {tested} (p = {clusterer.p_value_:.2g})."
    return f"{test} {found}, by k-means." if result.markers else f"{test} Found none."


def _sam(result: Result) -> str:
    sam: Any = result.sam
    within = "" if result.dataset.batches is None else " within the batches"
    return (
        f"Compared the {len(sam.classes_)} labels on all scored features by "
        "significance analysis of microarrays (SAM; Tusher et al. 2001), with up to "
        f"{sam.n_permutations:,} permutations{within}, and called "
        f"{sam.significant_.sum():,} at a false discovery rate of {_percent(sam.fdr)}."
    )


def _stability(stability: Any) -> Iterator[str]:
    table, losses = stability.results_, []
    for perturbation in dict.fromkeys(table["perturbation"]):
        rates = table["rate"][table["perturbation"] == perturbation]
        span = " to ".join(dict.fromkeys(map(_percent, [rates.min(), rates.max()])))
        how = "removed" if perturbation == "samples" else "hidden and imputed"
        losses.append(f"{span} of the {perturbation} {how}")
    yield (
        f"Selected again {table['n_runs'].sum():,} times, with {' or '.join(losses)}. "
        "A stable feature had to be selected in at least "
        f"{_percent(stability.min_stability)} of these runs."
    )
    if stability.replicates_ is not None:
        yield (
            f"Selected in both halves of {stability.n_splits} random splits of the "
            "samples. A stable feature also had to be selected by both in at least "
            f"{_percent(stability.replication_threshold_)} of the splits."
        )


def _enrichment(result: Result) -> str:
    table, options = result.enrichment, result.options
    files = " and ".join(Path(path).name for path in options.go or [str(options.gmt)])
    if not table["id"].size:
        return f"Tested no gene set of {files}: none has {MIN_SET_SIZE} scored genes."
    background = (
        f"the {table.n_background:,} scored genes that are in any set"
        if table.annotated_only
        else f"all {table.n_background:,} scored genes"
    )
    return (
        f"Tested the selection for enrichment in {_some(table['id'].size, 'gene set')} "
        f"of {files} with at least {MIN_SET_SIZE} scored genes, by the hypergeometric "
        f"test against a background of {background}. Called {result.n_enriched:,} at a "
        f"false discovery rate of {_percent(ENRICHMENT_FDR)} (Benjamini-Hochberg)."
    )
