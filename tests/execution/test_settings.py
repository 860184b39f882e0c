"""The package's Dask settings."""

import subprocess
import sys


def test_settings_outlive_the_block_that_first_loaded_them():
    script = "import dask, mxdask as mx\nwith dask.config.set({'mxdask.block-edges': 4000}): "
    script += "mx.generate\nmx.generate()"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=200)
