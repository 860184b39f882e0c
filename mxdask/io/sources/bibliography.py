"""A table of papers as the collaboration and citation layers of its authors."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Bools, Ints
from mxdask.checks import counted, listing, unknown, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import Task, inline, task
from mxdask.io.ingest.columns import describe_columns, plain
from mxdask.io.ingest.dictionary_encoding import distinct
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import TEXT, as_texts, label_text, tidied
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.pipeline import ingest
from mxdask.io.sources.auxiliary_tables import read_auxiliary_table
from mxdask.io.sources.frames import row_place
from mxdask.io.sources.joining import with_constant
from mxdask.multiplex import Multiplex
from mxdask.network.sharding import consecutive_groups

Matrix: TypeAlias = Any  # A SciPy sparse array.

_DOI_PREFIX, _DOI = r"^(?:https?://(?:dx\.)?doi\.org/|doi: ?)", r"^10\.\d+/."
_NOTHING = ("", "NA", "NULL")  # As R and databases write a cell with nothing in it.
_LAYERS = ("collaboration", "citation")
_USUAL_NAMES = {
    "authors": r"authors?|author(full)?names.*",
    "references": r".*references|refs|cites|referencedworks",
    "paper": r"doi|id|paper(id)?|key",
    "year": r"(publication)?year",
}


@dataclass(frozen=True)
class _Corpus:
    name: str
    people: pa.Array
    written_by: Matrix  # [paper, author]
    cites: Matrix  # [citing, cited]
    by_year: bool
    self_citations: bool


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
    papers = read_auxiliary_table(data, partial(_paper_columns, wanted=wanted))
    columns = {role: papers.columns[role].tolist() for role in wanted}

    bylines = task("list-authors", partial(_listed, columns["authors"], separator, _cleaned))
    citing = task("list-references", _citations, columns, separator, papers.place)
    with in_process():
        (people, written_by), (cites, outside) = compute([bylines, citing])
    sizes = np.diff(written_by.indptr)
    kept = (sizes > 0) & (sizes <= max_authors)
    if not kept.any():
        raise InputError(
            f"{papers.name} has no paper with 1 to {max_authors} authors in the column "
            f"{papers.names[papers.chosen['authors']]!r}. Check authors= and max_authors=."
        )
    written_by = written_by.multiply(kept[:, None]).tocsr()
    written_by.eliminate_zeros()
    years = (
        _years(columns["year"], kept, papers.place) if by_year else np.zeros(len(kept), np.int64)
    )
    corpus = _Corpus(papers.name, people, written_by, cites, by_year, self_citations)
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
        _partitions(corpus, years),
        nodes=people.filter(written_by.sum(axis=0) > 0).to_pandas(),
        layers=_LAYERS,
        times=np.unique(years[kept]).tolist() if by_year else (),
        directed_layers=["citation"],
        notes=[describe_columns(papers.names, papers.chosen), *papers.notes, *notes],
    )
    return Multiplex(ingest(edge_table, ReadOptions(period=1 if by_year else None)))


def _paper_columns(names: list[str], table: str, wanted: dict[str, str | None]) -> dict[str, int]:
    """``wanted`` has each role that is needed, with its column's name if the user gave one."""
    chosen = {}
    for role, name in wanted.items():
        pattern = _USUAL_NAMES[role] if name is None else re.escape(plain(name))
        found = [at for at, own in enumerate(names) if re.fullmatch(pattern, plain(own))]
        if len(found) > 1:
            rivals = listing([names[position] for position in found])
            raise InputError(f"{table}: {rivals} could each give the {role}. Choose with {role}=.")
        if not found and name is not None:
            raise InputError(f"{table}, {role}: {unknown('column', name, names)}")
        if not found:
            raise InputError(
                f"{table} has no {role} column. Name one of {listing(names, 20)} with {role}=."
            )
        chosen[role] = found[0]
    return chosen


def _partitions(corpus: _Corpus, years: Ints) -> list[Task]:
    """Each layer's edges are a product of sparse matrices, made a range of rows at a time."""
    from scipy.sparse import csr_array

    count, (paper_of, author_of) = len(corpus.people), corpus.written_by.tocoo().coords
    # A row is an author in one year, so that all years take one product.
    row_of, rows = pd.factorize(years[paper_of] * count + author_of)
    wrote = csr_array((np.ones(len(paper_of)), (row_of, paper_of)), (len(rows), len(years)))
    times, authors = np.divmod(rows, count)
    sizes, partitions = np.diff(corpus.written_by.indptr), []
    for layer, reach in zip(_LAYERS, (sizes, corpus.cites @ sizes), strict=True):
        edges = wrote @ reach
        for group in consecutive_groups(edges, edges_per_task(2 * edges.sum())):
            own = slice(group.start, group.stop)
            partitions.append(inline(_edges, corpus, layer, wrote[own], authors[own], times[own]))
    return partitions


def _edges(corpus: _Corpus, layer: str, wrote: Matrix, authors: Ints, times: Ints) -> RawPartition:
    if layer == "citation":
        entries = (wrote @ corpus.cites @ corpus.written_by).tocoo()
    else:
        shares = wrote / np.maximum(np.diff(corpus.written_by.indptr) - 1, 1)
        entries = (shares.tocsr() @ corpus.written_by).tocoo()
    sources, targets = authors.astype(np.int32)[entries.row], entries.col.astype(np.int32)
    own = (sources != targets) | corpus.self_citations if layer == "citation" else sources < targets
    columns = {
        "source": pa.DictionaryArray.from_arrays(sources[own], corpus.people),
        "target": pa.DictionaryArray.from_arrays(targets[own], corpus.people),
        "weight": entries.data[own],
        **({"time": times[entries.row[own]]} if corpus.by_year else {}),
    }
    table = with_constant(pa.table(columns), "layer", layer)
    return RawPartition(table, partial(row_place, corpus.name, 0))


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
        lists = pc.split_pattern(as_texts(cells), separator)
    else:
        lists = pa.array([_items(cell, separator) for cell in cells], pa.list_(TEXT))
    written, codes = distinct(pa.chunked_array([lists.flatten().fill_null("")]))
    cleaned = clean(written)
    is_item = pc.invert(pc.is_in(cleaned, pa.array(_NOTHING, TEXT)))
    items, places = distinct(pa.chunked_array([cleaned.filter(is_item)]))
    own = np.asarray(is_item)[codes]
    rows, columns = (
        np.asarray(lists.value_parent_indices())[own],
        places[np.cumsum(is_item)[codes[own]] - 1],
    )
    return items, csr_array((np.ones(len(rows)), (rows, columns)), (len(cells), len(items))).sign()


def _items(cell: Any, separator: str) -> list[str | None]:
    if pd.api.types.is_list_like(cell):
        return list(map(label_text, cell))
    return [*(label_text(cell) or "").split(separator)]


def _citations(
    columns: dict[str, list[Any]], separator: str, place: Callable[[int], str]
) -> tuple[Matrix, int]:
    """A matrix [citing, cited] of papers, and how many references lead outside the table."""
    from scipy.sparse import csr_array

    papers = _identities(as_texts(columns["paper"]).fill_null(""))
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
        found = re.fullmatch(r"(\d{4})(\.0+|-\d\d.*)?", str(value).strip())
        if found is None:
            raise InputError(f"{place(row)}: cannot read {value!r} as a year. Write it as 2013.")
        years[row] = int(found[1])
    return years
