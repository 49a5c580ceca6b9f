"""What the stages of one analysis share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._dataset import Dataset
from ._options import Options
from ._script import Expression, Script


@dataclass
class Run:
    """The data, the options, and the script that each stage works through."""

    dataset: Dataset
    options: Options
    script: Script
    announce: Callable[[str], object]
    verbose: bool

    def tune(self, estimator: Any) -> Any:
        """Give an estimator the workers and progress bars, which change no result."""
        wanted = {"n_jobs": self.options.jobs, "verbose": self.verbose}
        known = estimator.get_params(deep=False)
        return estimator.set_params(**{k: v for k, v in wanted.items() if k in known})

    def declare(self, name: str, estimator: Any) -> Expression:
        """Make an unfitted estimator a variable of the script."""
        self.script[name] = self.tune(estimator)
        return self.script[name]
