"""Sphinx's settings for `make docs`."""

import importlib.metadata

project = "terrazzo"
release = importlib.metadata.version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings say what each argument may be
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
html_theme = "furo"
html_title = project
html_show_copyright = False
smartquotes = False  # or the two hyphens of an option become a dash
