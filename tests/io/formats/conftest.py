import pytest

import mxdask as mx


@pytest.fixture
def read(tmp_path):
    """Writes the files, and reads the first."""

    def written_and_read(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return mx.read(tmp_path / next(iter(files)), **options)

    return written_and_read
