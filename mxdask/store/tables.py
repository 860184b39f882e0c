"""A store's small files. Each is referred to by its name together with its checksum."""

import hashlib
import json
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.store.folder import TABLES, Folder, new_write


class File(NamedTuple):
    name: str  # From the store's root.
    sha256: str


def sha256(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()


class Draft:
    """A write in progress. Nobody sees its files until it is published as ``version``."""

    def __init__(self, folder: Folder, version: int) -> None:
        self.folder, self.version, self.write = folder, version, new_write(version)
        self.written: set[str] = set()

    def table(self, stem: str, columns: Any, **options: Any) -> File:
        sink, table = pa.BufferOutputStream(), pa.table(columns)
        if table.schema[0] == pa.field("id", pa.int32()):  # An attribute may be called id too.
            options["column_encoding"] = {"id": "DELTA_BINARY_PACKED"}
        options = {"compression": "zstd", "use_dictionary": False, **options}
        pq.write_table(table, sink, **options)
        return self._file(stem, "parquet", sink.getvalue())

    def json(self, stem: str, value: Any) -> File:
        return self._file(stem, "json", json.dumps(value).encode())

    def _file(self, stem: str, suffix: str, content: Any) -> File:
        place = f"{TABLES}/{self.write}"
        name = f"{place}/{stem}.{suffix}"
        if name in self.written:
            name = f"{place}/{stem}-{len(self.written)}.{suffix}"
        self.written.add(name)
        self.folder.make(place)
        self.folder.write(name, content)
        return File(name, sha256(content))


def read_table(folder: Folder, file: File) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(_read(folder, file))).read(use_threads=False)


def read_json(folder: Folder, file: File) -> Any:
    return json.loads(_read(folder, file))


def _read(folder: Folder, file: File) -> bytes:
    try:
        content = folder.read(file.name)
    except OSError as error:
        raise folder.damaged(file.name, error) from None
    if sha256(content) != file.sha256:
        raise folder.damaged(file.name, "it does not match its checksum")
    return content
