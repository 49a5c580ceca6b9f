"""Promises about the package as a whole."""

import ast
import inspect
import pkgutil
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pytest

import sklearn_uff

ROOT = Path(sklearn_uff.__file__).parent
LAYERS = [
    ["_utils"],
    ["_matrix", "_resampling", "io"],
    ["_spectrum"],
    ["selection", "outliers", "impute", "preprocessing", "cluster", "datasets"],
    ["metrics"],
    ["preparation", "stability", "genesets"],
    ["plot", "search", "single_cell"],
    ["app"],
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
PUBLIC = {
    name: getattr(module, name)
    for package in (module.name for module in pkgutil.iter_modules([str(ROOT)]))
    if not package.startswith("_") and package != "app"
    for module in [import_module(f"sklearn_uff.{package}")]
    for name in module.__all__
}


@pytest.fixture(scope="module")
def imports():
    """For each module, the dotted names that it imports."""
    found = {}
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT.parent).with_suffix("").parts
        names = found[".".join(parts).removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                base = resolve_name(relative, ".".join(parts[:-1]))
                names.update(f"{base}.{alias.name}" for alias in node.names)
    return found


def test_imports_run_one_way(imports):
    graph = {}
    for module, names in imports.items():
        own = {name for name in names if name.startswith("sklearn_uff.")}
        graph[module] = {n if n in imports else n.rpartition(".")[0] for n in own}
        graph[module].discard("sklearn_uff")  # it loads its names lazily
        if module != "sklearn_uff":
            here = module.split(".")[1]
            for there in {name.split(".")[1] for name in graph[module]} - {here}:
                assert HEIGHT[there] < HEIGHT[here], f"{module} imports {there}"
    TopologicalSorter(graph).prepare()  # raises on a circle


def test_no_private_scikit_learn_import(imports):
    used = set().union(*imports.values())
    assert not [name for name in used if name.startswith("sklearn.") and "._" in name]


def test_the_estimators_load_no_extra():
    script = """
import sys
for extra in "pandas matplotlib jinja2 shiny obonet anndata dask optuna flaml".split():
    sys.modules[extra] = None
import sklearn_uff
assert "sklearn" not in sys.modules
from sklearn_uff import *
import sklearn_uff.metrics, sklearn_uff.search
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_every_public_name_is_in_the_reference():
    reference = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    assert [name for name in PUBLIC if f"`{name}`" not in reference] == []
    assert all(
        getattr(sklearn_uff, name) is PUBLIC[name] for name in sklearn_uff.__all__
    )


@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_docstrings_give_each_parameter_and_its_true_default(name):
    text = inspect.getdoc(PUBLIC[name])
    for parameter in inspect.signature(PUBLIC[name]).parameters.values():
        pattern = rf"^(?:\w+, )*\**{parameter.name}(?:, \w+)* : (.*)"
        entry = re.search(pattern, text, re.MULTILINE)
        assert entry, parameter.name
        if stated := re.search(r"default=(.*)", entry[1]):
            value = eval(stated[1], {"np": np, "nan": np.nan})
            assert repr(value) == repr(parameter.default), parameter.name
