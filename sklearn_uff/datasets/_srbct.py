"""The small round blue cell tumours of Khan et al. (2001)."""

from importlib.resources import files
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._utils.optional import require

_DESCRIPTION = """\
Small round blue cell tumours (SRBCT)

83 samples of four childhood cancers, on cDNA arrays of 2308 genes, as expression
ratios: Burkitt lymphoma (BL), Ewing sarcoma (EWS), neuroblastoma (NB) and
rhabdomyosarcoma (RMS). The study's 63 training samples come first, then its 20 test
samples. Genes are numbered by column, from 0.

The measurements and diagnoses are those of Khan et al. (2001), Classification and
diagnostic prediction of cancers using gene expression profiling and artificial neural
networks, Nature Medicine 7, 673-679. This copy comes from the ISLP package (BSD
licence; see the NOTICE file beside the data).
"""


def load_srbct(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Load the SRBCT tumours: 83 samples, 2308 genes and 4 classes, as ratios.

    The data is from Khan et al. (2001), by way of the ISLP package, and is installed
    with sklearn_uff.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` rather than a Bunch.
    as_frame : bool, default=False
        Return the data as a pandas DataFrame and the target as a Series.

    Returns
    -------
    dataset : Bunch or tuple
        ``data`` of shape (83, 2308); ``target``, indices into ``target_names``;
        ``feature_names``; ``sample_names``; and ``DESCR``.

    Examples
    --------
    >>> from sklearn_uff.datasets import load_srbct
    >>> srbct = load_srbct()
    >>> srbct.data.shape, srbct.target_names.tolist()
    ((83, 2308), ['BL', 'EWS', 'NB', 'RMS'])
    """
    path = files("sklearn_uff.datasets") / "data" / "srbct.npz"
    with path.open("rb") as file, np.load(file) as stored:
        data = stored["ten_thousandths"] / 1e4
        target = stored["target"].astype(np.intp)
    feature_names = np.array([f"gene{i}" for i in range(data.shape[1])], dtype=object)
    sample_names = np.array([f"sample{i}" for i in range(len(data))], dtype=object)
    if as_frame:
        pandas = require("pandas", "app")
        data = pandas.DataFrame(data, index=sample_names, columns=feature_names)
        target = pandas.Series(target, index=sample_names, name="target")
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        target_names=np.array(["BL", "EWS", "NB", "RMS"]),
        feature_names=feature_names,
        sample_names=sample_names,
        DESCR=_DESCRIPTION,
    )
