"""A table of papers as the collaboration and citation layers of its authors."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Bools, Ints
from mxdask.checks import counted, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.jobs import inline
from mxdask.io.coding import distinct
from mxdask.io.edge_table import EdgeTable, ReadOptions, Rows
from mxdask.io.formats.papers import read_papers
from mxdask.io.frames import row_place
from mxdask.io.ingest import ingest
from mxdask.io.labels import TEXT, label_array, tidied
from mxdask.network.multiplex import Multiplex

Matrix: TypeAlias = Any  # A SciPy sparse array.

_DOI_PREFIX, _DOI = r"^(?:https?://(?:dx\.)?doi\.org/|doi: ?)", r"^10\.\d+/."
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

    people, written_by = _listed(columns["authors"], separator, _cleaned)
    sizes = np.diff(written_by.indptr)
    kept = (sizes > 0) & (sizes <= max_authors)
    if not kept.any():
        raise InputError(
            f"{papers.name} has no paper with 1 to {max_authors} authors in the column "
            f"{papers.headings['authors']!r}. Check authors= and max_authors=."
        )
    written_by = written_by.multiply(kept[:, None]).tocsr()
    written_by.eliminate_zeros()
    years = (
        _years(columns["year"], kept, papers.place) if by_year else np.zeros(len(kept), np.int64)
    )
    cites, outside = _citations(columns, separator, papers.place)
    layers = _layers(people, written_by, cites, years, self_citations)
    tables = [table if by_year else table.drop_columns("time") for table in layers.values()]
    too_many = np.count_nonzero(sizes > max_authors)
    findings = {
        "Papers": kept.sum(),
        f"Papers left out for having over {counted(max_authors, 'author')}": too_many,
        "Papers left out for having no author": np.count_nonzero(sizes == 0),
        "References to papers that are not in the table": outside,
    }
    notes = [f"{sentence}: {count:,}." for sentence, count in findings.items() if count]
    edge_table = EdgeTable(
        papers.name,
        [inline(Rows, table, partial(row_place, papers.name, 0)) for table in tables],
        nodes=people.filter(written_by.sum(axis=0) > 0).to_pandas(),
        layers=list(layers),
        times=np.unique(years[kept]).tolist() if by_year else (),
        directed_layers=["citation"],
        notes=[*papers.notes, *notes],
    )
    return Multiplex(ingest(edge_table, ReadOptions(period=1 if by_year else None)))


def _layers(
    people: pa.Array, written_by: Matrix, cites: Matrix, years: Ints, self_citations: bool
) -> dict[str, pa.Table]:
    """Each layer's edges, as products of sparse matrices."""
    from scipy.sparse import csr_array

    sizes, (paper_of, author_of) = np.diff(written_by.indptr), written_by.tocoo().coords
    # A row of the products is an author in one year, so that all years take one product.
    row_of, rows = pd.factorize(years[paper_of] * len(people) + author_of)
    wrote = csr_array((np.ones(len(paper_of)), (row_of, paper_of)), (len(rows), len(sizes)))
    products = {
        "collaboration": (wrote / np.maximum(sizes - 1, 1)).tocsr() @ written_by,
        "citation": wrote @ cites @ written_by,
    }
    (times, authors), layers = np.divmod(rows, len(people)), {}
    for layer, product in products.items():
        entries = product.tocoo()
        sources, targets = authors.astype(np.int32)[entries.row], entries.col.astype(np.int32)
        own = (sources != targets) | self_citations if layer == "citation" else sources < targets
        columns = {
            "source": pa.DictionaryArray.from_arrays(sources[own], people),
            "target": pa.DictionaryArray.from_arrays(targets[own], people),
            "layer": pa.DictionaryArray.from_arrays(np.zeros(own.sum(), np.int8), [layer]),
            "time": times[entries.row[own]],
            "weight": entries.data[own],
        }
        layers[layer] = pa.table(columns)
    return layers


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _texts(cells: list[Any]) -> pa.Array:
    if set(map(type, cells)) == {int}:
        return label_array(cells).cast(TEXT)
    try:
        return pa.array(cells, TEXT, from_pandas=True).fill_null("")
    except pa.ArrowException:
        return pa.array(map(_text, cells), TEXT)


def _cleaned(texts: pa.Array) -> pa.Array:
    """With one space between words, and accents composed."""
    words = pc.utf8_split_whitespace(tidied(texts)).cast(pa.list_(TEXT))
    return pc.binary_join(words, pa.scalar(" ", TEXT))


def _identities(texts: pa.Array) -> pa.Array:
    """A DOI is the same in any case, and as a link. ``7.0``, as pandas may write it, is ``7``."""
    texts = _cleaned(texts)
    if pc.any(pc.ends_with(texts, ".0")).as_py():
        texts = pc.replace_substring_regex(texts, r"^(\d+)\.0$", r"\1")
    lowered = pc.utf8_lower(texts)
    if pc.any(pc.match_substring(lowered, "doi")).as_py():
        lowered = pc.replace_substring_regex(lowered, _DOI_PREFIX, "")
    return pc.if_else(pc.match_substring_regex(lowered, _DOI), lowered, texts)


def _listed(
    cells: list[Any], separator: str, clean: Callable[[pa.Array], pa.Array]
) -> tuple[pa.Array, Matrix]:
    """The distinct items of the cells, and a matrix [cell, item] with 1 for those that it lists."""
    from scipy.sparse import csr_array

    if set(map(type, cells)) <= {str, float, type(None)}:
        lists = pc.split_pattern(_texts(cells), separator)
    else:
        lists = pa.array([_items(cell, separator) for cell in cells], pa.list_(TEXT))
    written, codes = distinct(pa.chunked_array([lists.flatten()]))
    cleaned = clean(written)
    is_item = pc.invert(pc.is_in(cleaned, pa.array(_NOTHING, TEXT)))
    items, places = distinct(pa.chunked_array([cleaned.filter(is_item)]))
    own = np.asarray(is_item)[codes]
    rows, columns = (
        np.asarray(lists.value_parent_indices())[own],
        places[np.cumsum(is_item)[codes[own]] - 1],
    )
    return items, csr_array((np.ones(len(rows)), (rows, columns)), (len(cells), len(items))).sign()


def _items(cell: Any, separator: str) -> list[str]:
    if pd.api.types.is_list_like(cell):
        return list(map(_text, cell))
    return _text(cell).split(separator)


def _citations(
    columns: dict[str, list[Any]], separator: str, place: Callable[[int], str]
) -> tuple[Matrix, int]:
    """A matrix [citing, cited] of papers, and how many references lead outside the table."""
    from scipy.sparse import csr_array

    papers = _identities(_texts(columns["paper"]))
    repeated = np.asarray(pc.index_in(papers, papers)) != np.arange(len(papers))
    for row in np.flatnonzero(repeated & ~np.asarray(pc.is_in(papers, pa.array(_NOTHING, TEXT)))):
        raise InputError(
            f"{place(int(row))}: the paper {papers[row].as_py()!r} is listed twice, which would "
            "double its weights. Keep one of the rows."
        )
    references, listed = _listed(columns["references"], separator, _identities)
    citing, items = listed.tocoo().coords
    cited = np.asarray(pc.index_in(references, papers).fill_null(-1))[items]
    inside = cited >= 0
    entries = np.ones(inside.sum()), (citing[inside], cited[inside])
    return csr_array(entries, (len(papers), len(papers))), int((~inside).sum())


def _years(column: list[Any], kept: Bools, place: Callable[[int], str]) -> Ints:
    years = np.zeros(len(column), np.int64)
    for row in np.flatnonzero(kept).tolist():
        value = column[row]
        found = re.fullmatch(r"(\d{4})(\.0+|-\d\d.*)?", _text(value).strip())
        if found is None:
            raise InputError(f"{place(row)}: cannot read {value!r} as a year. Write it as 2013.")
        years[row] = int(found[1])
    return years
