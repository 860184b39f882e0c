"""What holds for all of the field's formats."""

import gzip
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

import mxdask as mx
from tests.support.formats import COMUNE, GRAPHML, INFOMAP, MPX, MUXVIZ, NETZSCHLEUDER, PAJEK
from tests.support.reading import edges

SAMPLES = {
    "mpx": {"x.mpx": MPX},
    "comune": COMUNE,
    "pajek": {"x.net": PAJEK},
    "infomap": {"x.net": INFOMAP},
    "graphml": {"x.graphml": GRAPHML},
    "netzschleuder": NETZSCHLEUDER,
    "muxviz": MUXVIZ,
}


@pytest.mark.parametrize(
    "files",
    [
        {"x.mpx": "Zoe\u0308,b,x\n"},
        {"x.edges": "Zoe\u0308 b\n"},
        {"x.edges": "1 2\n", "x_nodes.txt": "nodeID nodeLabel\n1 Zoe\u0308\n2 b\n"},
        {"x.net": '*Vertices 2\n1 "Zoe\u0308"\n2 b\n*Edges\n1 2\n'},
        {"x.graphml": GRAPHML.replace("A &amp; B", "Zoe\u0308")},
    ],
)
def test_accents_are_composed(read, files):
    assert "Zo\u00eb" in read(files).nodes


def test_files_beside_a_url_are_found(read, tmp_path):
    expected = edges(read(COMUNE))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            net = mx.read(f"http://127.0.0.1:{server.server_port}/x_multiplex.edges")
        finally:
            server.shutdown()
    assert edges(net) == expected


def test_archives_as_they_are_downloaded(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "comune.zip", "w") as archive:
        for name, text in COMUNE.items():
            archive.writestr(f"Dataset/{name}", text)
    with zipfile.ZipFile(tmp_path / "calls.csv.zip", "w") as archive:
        for name in ("edges.csv", "nodes.csv"):
            archive.writestr(name, NETZSCHLEUDER[f"calls_{name}"])
    packed = read({f"{name}.gz": gzip.compress(text.encode()) for name, text in COMUNE.items()})
    assert edges(mx.read(tmp_path / "comune.zip")) == edges(packed) == edges(read(COMUNE))
    assert edges(mx.read(tmp_path / "calls.csv.zip")) == {(10, 30, "calls"): 2}


@pytest.mark.parametrize("sample", SAMPLES)
def test_line_ends_blank_lines_and_encodings_change_nothing(read, sample, chunking):
    files = SAMPLES[sample]
    expected = edges(read(files))
    for end, encoding in (("\r\n\r\n", "utf-8-sig"), ("\r", "utf-8"), (" \n", "utf-16")):
        changed = {name: text.replace("\n", end).encode(encoding) for name, text in files.items()}
        assert edges(read(changed)) == expected


def mangled(data, random):
    at = random.integers(len(data) + 1)
    insert = random.choice([b"", b"\n", b'"', b",", b" ", b"*", b"#", b"\xff", b"\0", b"9", b"<"])
    cut = random.choice([0, 1, 1, 4, 20, len(data)])
    return data[:at] + (insert or b"\0" * random.integers(2)) + data[at + cut :]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_mangled_file_is_read_or_refused_with_its_name(read, tmp_path, sample):
    random, refusals = np.random.default_rng(0), []
    for _ in range(60):
        files = {name: text.encode() for name, text in SAMPLES[sample].items()}
        name = random.choice(list(files))
        try:
            read(files | {name: mangled(files[name], random)})
        except mx.MxdaskError as error:
            refusals.append(str(error))
    assert all(str(tmp_path) in refusal for refusal in refusals)
    assert sum(", line " in refusal for refusal in refusals) > 0.7 * len(refusals) > 0
