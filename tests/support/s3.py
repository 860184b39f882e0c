"""The requests that S3 clients make to the tests' server: counted, refused or sent twice."""

import pytest


def intercept(monkeypatch, before):
    """Call ``before(method, arguments)`` with each request. If it gives true, send that twice."""
    system = pytest.importorskip("s3fs").S3FileSystem
    real = system._call_s3

    async def call(self, method, *extra, **arguments):
        if before(method, arguments):
            await real(self, method, *extra, **arguments)
        return await real(self, method, *extra, **arguments)

    monkeypatch.setattr(system, "_call_s3", call)


def outside():
    """A client that shares nothing with mxdask's, as another process's would."""
    return pytest.importorskip("fsspec").filesystem(
        "s3", skip_instance_cache=True, use_listings_cache=False
    )
