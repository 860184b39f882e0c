"""A version's manifest: what changed, and the names and checksums of its tables.

Manifests are never deleted. So the log is complete, and no late writer can take an old number.
"""

import json
from typing import Any, TypeAlias

from mxdask.checks import check_format
from mxdask.store.folder import TABLES, Folder, manifest_file
from mxdask.store.tables import sha256
from mxdask.version import __version__

FORMAT = 2
Manifest: TypeAlias = dict[str, Any]


def _checksum(manifest: Manifest) -> str:
    return sha256(json.dumps({**manifest, "checksum": None}, sort_keys=True).encode())


def manifest_bytes(fields: Manifest) -> bytes:
    manifest = {"format": FORMAT, "mxdask_version": __version__, **fields}
    return json.dumps({**manifest, "checksum": _checksum(manifest)}, indent=1).encode()


def read_manifest(folder: Folder, version: int) -> Manifest:
    name = manifest_file(version)
    try:
        manifest: Manifest = json.loads(folder.read(name))
        stored_as = int(manifest["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise folder.damaged(name, error) from None
    check_format(f"The store {folder}", stored_as, FORMAT)
    if manifest.get("checksum") != _checksum(manifest):
        raise folder.damaged(name, "it does not match its checksum")
    return manifest if stored_as > 1 else _from_format_1(manifest, version)


def _from_format_1(manifest: Manifest, version: int) -> Manifest:
    """Format 1 had no log, and named its tables after the write."""
    place = f"{TABLES}/{manifest['write']}"
    return manifest | {
        "tables": {n: [f"{place}/{n}.parquet", sha] for n, sha in manifest["tables"].items()},
        "change": {"action": "append", "batch": f"batch-{version}"},
        "state": manifest["write"],
        "previous": version - 1,
        "retired": None,
    }
