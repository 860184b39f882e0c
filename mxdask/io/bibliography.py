"""A table of papers as the collaboration and citation layers of its authors."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Bools, Ints
from mxdask.checks import counted, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.jobs import inline
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.formats.papers import read_papers
from mxdask.io.frames import row_place
from mxdask.io.ingest import ingest
from mxdask.io.labels import TEXT
from mxdask.network.multiplex import Multiplex

_NOTHING = ("", "NA", "NULL")  # As R and databases write a cell with nothing in it.


def read_bibliography(
    data: Any,
    *,
    authors: str | None = None,
    references: str | None = None,
    paper: str | None = None,
    year: str | None = None,
    by_year: bool = False,
    separator: str = ";",
    max_authors: int = 10,
    self_citations: bool = False,
) -> Multiplex:
    """Read papers as two layers of authors: ``"collaboration"`` and the directed ``"citation"``.

    Each paper adds 1/(authors − 1) to every pair of its authors (Iacovacci and Bianconi, Eq. 22).
    Each paper that it refers to, however often, adds 1 from each of its authors to each of that
    paper's. References to papers that are not in the table are counted in the summary.

    Args:
        data: A path or URL of a text table, workbook or Parquet file, or a pandas or Arrow table,
            with a row for each paper. Columns with usual names are found unaided.
        authors: The column that lists a paper's authors.
        references: The column that lists the ids of the papers that it cites.
        paper: The column of those ids, such as DOIs.
        year: The column of years. Naming it implies by_year.
        by_year: Make a snapshot of each year. A citation falls in the year of the citing paper.
        separator: What stands between the items of a list. A cell may also hold a real list.
        max_authors: Leave out, from both layers, the papers with more authors than this.
        self_citations: Whether to keep the citations from an author to the same author.

    >>> import mxdask as mx, pandas as pd
    >>> papers = pd.DataFrame({"id": [1, 2], "authors": ["Ada; Bo", "Bo"], "references": ["", "1"]})
    >>> mx.read_bibliography(papers).to_pandas()
      source target          layer  weight
    0    Ada     Bo  collaboration     1.0
    1     Bo    Ada       citation     1.0
    """
    whole_number("max_authors", max_authors, least=1)
    if not isinstance(separator, str) or not separator:
        raise OptionError(f"separator must be text such as ';', not {separator!r}.")
    by_year = by_year or year is not None
    wanted = {"authors": authors, "references": references, "paper": paper}
    wanted |= {"year": year} if by_year else {}
    papers = read_papers(data, wanted)
    columns = papers.columns

    teams = [_items(cell, separator) for cell in columns["authors"]]
    sizes = np.array([len(team) for team in teams], np.int64)
    kept = (sizes > 0) & (sizes <= max_authors)
    if not kept.any():
        raise InputError(
            f"{papers.name} has no paper with 1 to {max_authors} authors in the column "
            f"{papers.headings['authors']!r}. Check authors= and max_authors=."
        )
    teams = [team if is_kept else [] for team, is_kept in zip(teams, kept, strict=True)]
    years = _years(columns["year"], kept, papers.place) if by_year else np.zeros_like(sizes)
    citing, cited, outside = _citations(columns, separator, papers.place)
    people, layers = _layers(teams, years, citing, cited, self_citations)
    tables = [table if by_year else table.drop_columns("time") for table in layers.values()]
    findings = {
        "Papers": kept.sum(),
        f"Papers left out for having over {counted(max_authors, 'author')}": sum(
            sizes > max_authors
        ),
        "Papers left out for having no author": sum(sizes == 0),
        "References to papers that are not in the table": outside,
    }
    notes = [f"{sentence}: {count:,}." for sentence, count in findings.items() if count]
    edge_table = EdgeTable(
        papers.name,
        [inline(Rows, table, partial(row_place, papers.name, 0)) for table in tables],
        nodes=people,
        layers=list(layers),
        times=np.unique(years[kept]).tolist() if by_year else (),
        directed_layers=["citation"],
        notes=[*papers.notes, *notes],
    )
    return Multiplex(ingest(edge_table, ReadOptions(period=1 if by_year else None)))


def _layers(
    teams: list[list[str]], years: Ints, citing: list[int], cited: list[int], self_citations: bool
) -> tuple[list[str], dict[str, pa.Table]]:
    """The authors, and each layer's edges, as products of sparse matrices."""
    from scipy.sparse import csr_array

    sizes = np.array([len(team) for team in teams])
    paper_of = np.repeat(np.arange(len(teams)), sizes)
    author_of, people = pd.factorize(pd.Index([author for team in teams for author in team]))
    # A row of the products is an author in one year, so that all years take one product.
    row_of, rows = pd.factorize(years[paper_of] * len(people) + author_of)
    ones = np.ones(len(paper_of))
    written_by = csr_array((ones, (paper_of, author_of)), (len(teams), len(people)))
    wrote = csr_array((ones, (row_of, paper_of)), (len(rows), len(teams)))
    cites = csr_array((np.ones(len(citing)), (citing, cited)), (len(teams), len(teams)))
    products = {
        "collaboration": (wrote / np.maximum(sizes - 1, 1)).tocsr() @ written_by,
        "citation": wrote @ cites @ written_by,
    }
    labels, layers = pa.array(people, TEXT), {}
    for layer, product in products.items():
        entries = product.tocoo()
        (times, sources), targets = np.divmod(rows[entries.row], len(people)), entries.col
        is_edge = (
            (sources != targets) | self_citations if layer == "citation" else sources < targets
        )
        columns = {
            "source": labels.take(sources),
            "target": labels.take(targets),
            "layer": pa.repeat(layer, entries.nnz),
            "time": times,
            "weight": entries.data,
        }
        layers[layer] = pa.table(columns).filter(is_edge)
    return people.tolist(), layers


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _items(cell: Any, separator: str, clean: Callable[[Any], str] = _text) -> list[str]:
    """A cell's distinct items, in order."""
    items = cell.split(separator) if isinstance(cell, str) else cell
    items = items if pd.api.types.is_list_like(items) else [items]
    return [item for item in dict.fromkeys(map(clean, items)) if item not in _NOTHING]


def _identity(value: Any) -> str:
    """A DOI is the same in any case, and as a link."""
    text = _text(value)
    doi = re.fullmatch(r"(?:https?://(?:dx\.)?doi\.org/|doi: ?)?(10\.\d+/.+)", text.lower())
    return doi[1] if doi else text


def _citations(
    columns: dict[str, list[Any]], separator: str, place: Callable[[int], str]
) -> tuple[list[int], list[int], int]:
    """The rows of citing and of cited papers, and how many references lead outside the table."""
    row_of: dict[str, int] = {}
    for row, identity in enumerate(map(_identity, columns["paper"])):
        if identity not in _NOTHING and row_of.setdefault(identity, row) != row:
            raise InputError(
                f"{place(row)}: the paper {identity!r} is listed twice, which would double its "
                "weights. Keep one of the rows."
            )
    citing, cited, outside = [], [], 0
    for row, cell in enumerate(columns["references"]):
        for reference in _items(cell, separator, _identity):
            if reference in row_of:
                citing.append(row)
                cited.append(row_of[reference])
            else:
                outside += 1
    return citing, cited, outside


def _years(column: list[Any], kept: Bools, place: Callable[[int], str]) -> Ints:
    years = np.zeros(len(column), np.int64)
    for row in np.flatnonzero(kept).tolist():
        value = column[row]
        found = re.fullmatch(r"(\d{4})(\.0+|-\d\d.*)?", _text(value))
        if found is None:
            raise InputError(f"{place(row)}: cannot read {value!r} as a year. Write it as 2013.")
        years[row] = int(found[1])
    return years
