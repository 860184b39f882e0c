"""A model's file: JSON, with a format version and a checksum."""

import json
import zlib
from typing import Any

from mxdask.checks import check_format
from mxdask.errors import InputError, StoreError
from mxdask.filesystems import as_os_errors, locate, shown
from mxdask.publishing import new_files, standing

# Trees mean nothing without the features that they were grown on, so raise it if those change.
FORMAT_VERSION = 1
_VERSION_KEY = "mxdask_forecast_format"


def write_model(fields: dict[str, Any], path: str, overwrite: bool) -> None:
    content = {_VERSION_KEY: FORMAT_VERSION, "checksum": _checksum(fields), "model": fields}
    with new_files(path, overwrite=overwrite) as (draft,):
        draft.write_text(json.dumps(content), encoding="ascii")


def read_model(path: str) -> dict[str, Any]:
    system, place = locate(path)
    try:
        with as_os_errors():
            if (found := standing(system, place)) is None:
                raise InputError(f"There is nothing at {shown(path)}. Check the name.")
            content = json.loads(system.cat_file(found))
        if not isinstance(content, dict) or _VERSION_KEY not in content:
            raise StoreError(f"{shown(path)} is no forecast model. Give a file from model.save().")
        check_format(shown(path), content[_VERSION_KEY], FORMAT_VERSION)
        if _checksum(content["model"]) != content["checksum"]:
            raise ValueError("its checksum does not match")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StoreError(
            f"{shown(path)} is damaged or unreadable ({type(error).__name__}: {error}). Restore "
            "it, or fit the model again."
        ) from error
    return dict(content["model"])


def _checksum(fields: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(fields, sort_keys=True).encode())
