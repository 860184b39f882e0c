from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"
SETUP = """
import importlib
importlib.import_module("mxdask.execution.progress")._QUICK_SECONDS = 0
importlib.import_module("logging").getLogger("mxdask").setLevel("ERROR")  # In case it compiles.
"""
# What the tutorial's text says that its results show.
CLAIMS = """
assert influence.iinf.sel(time=5).to_series().idxmax() == ("talk", "work")
assert events.iloc[0, :4].tolist() == [9, "spike", "trust", "trade"]
assert tested.null_p_value.min() < 0.01
assert mx.cluster_layers(similarity).cut(2).to_dict() == dict(talk=0, trust=1, work=0, trade=1)
"""


def test_the_tutorial_runs_and_shows_what_it_says(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(TUTORIAL, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(SETUP))
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS))
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert "300 nodes, 4 layers" in shown[0]["text/html"]
    assert sum("image/png" in data for data in shown) == 5
    assert any("100%" in data.get("text/html", "") for data in shown), "no progress bar"
    assert (tmp_path / "tutorial-report.html").is_file()
