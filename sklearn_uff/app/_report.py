"""The report: one page that holds its figures, tables, style and script."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from .._utils.optional import require
from ._describe import (
    describe_kind,
    describe_methods,
    describe_preparation,
    describe_reasons,
    is_normalised,
)
from ._figures import draw_figures
from ._folder import SCRIPT
from ._listings import features_apart, listings
from ._result import ENRICHMENT_FDR, Result
from ._tables import higher_and_lower, readable_names

#: The flagged samples that are named at the top. More would bury the rest.
_MOST_NAMED = 20


class _Flagged(NamedTuple):
    name: str
    reasons: str
    features: str


class _Cluster(NamedTuple):
    number: int
    members: list[str]
    #: Each label among the members, with its count, from the commonest.
    labels: list[tuple[str, int]]
    markers: str


def render_report(result: Result, notes: Sequence[str] = ()) -> str:
    """Return the report as HTML; `notes` are the warnings, worded for its reader."""
    jinja2 = require("jinja2", "app")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    environment.filters["percent"] = "{:.0%}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    javascript = environment.loader.get_source(environment, "report.js")[0]
    names = readable_names(result)
    return environment.get_template("report.html").render(
        result=result,
        notes=notes,
        kind=describe_kind(result),
        preparation=describe_preparation(result),
        methods=describe_methods(result),
        is_normalised=is_normalised(result),
        flagged=_flagged(result, names),
        clusters=_clusters(result, names),
        figures=draw_figures(result),
        listings=listings(result),
        enrichment_fdr=ENRICHMENT_FDR,
        script_name=SCRIPT,
        javascript=javascript,
        # The browser runs the script with this hash, and no other.
        javascript_hash=b64encode(sha256(javascript.encode()).digest()).decode(),
    )


def _flagged(result: Result, names: Any) -> list[_Flagged]:
    rows = result.ranked_outliers[:_MOST_NAMED]
    return [
        _Flagged(
            result.dataset.sample_names[row],
            describe_reasons(result, row),
            features_apart(*higher_and_lower(result.explanations.get(row), names)),
        )
        for row in rows
    ]


def _clusters(result: Result, names: Any) -> list[_Cluster]:
    dataset, clusters = result.dataset, []
    for number, markers in result.markers.items():
        rows = np.flatnonzero(result.clusters == number)
        labels = Counter(
            [] if dataset.labels is None else dataset.labels[rows].tolist()
        )
        members = dataset.sample_names[rows].tolist()
        apart = features_apart(*higher_and_lower(markers, names))
        clusters.append(_Cluster(number, members, labels.most_common(), apart))
    return clusters
