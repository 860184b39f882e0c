"""Sphinx's settings. The source folder is the whole checkout, so links work as they are."""

from jupyter_client import KernelManager

from mxdask import __version__

project, author, release = "mxdask", "The mxdask developers", __version__
root_doc = "docs/index"
include_patterns = ["*.md", "docs/*", "deploy/*.md", "examples/*.md"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

html_theme = "furo"
html_title = f"mxdask {release}"
html_show_copyright = False
default_role = "literal"
myst_heading_anchors = 3

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"

# The tutorial is kept without outputs, and run here.
nb_execution_mode = "force"
nb_execution_in_temp = nb_execution_raise_on_error = True
nb_execution_timeout = 600
nb_output_stderr = "remove"
KernelManager.transport_encryption.default_value = "auto"  # Or the kernel warns of its ports.
