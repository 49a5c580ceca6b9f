"""Sphinx settings. Build with ``sphinx-build -W docs docs/_build``."""

from sklearn_uff import __version__

project = "sklearn_uff"
release = __version__
copyright = "2027, the sklearn_uff developers"

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
# These methods come from scikit-learn, and link into its manual.
autodoc_default_options = {
    "exclude-members": "get_metadata_routing, set_fit_request, set_output, "
    "set_transform_request"
}
html_theme = "furo"
default_role = "literal"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
numpydoc_show_class_members = False
autodoc_typehints = "none"
