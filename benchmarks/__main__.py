"""The three ratios, the kernels' limits and the breadth table, also written to build/bench.md."""

import contextlib
import io
import sys
from pathlib import Path

from benchmarks import communities, core, limits, rankings
from benchmarks.breadth.__main__ import main as breadth

OUTPUT = Path(__file__).resolve().parents[1] / "build" / "bench.md"


class _Echo(io.StringIO):
    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def main() -> bool:
    with contextlib.redirect_stdout(_Echo()) as ratios:
        core.main()
        print()
        communities.main()
        print()
        rankings.main()
        print()
        limits.main()
    OUTPUT.parent.mkdir(exist_ok=True)
    OUTPUT.write_text(ratios.getvalue(), encoding="utf-8")  # Kept if the rest is interrupted.
    table, went_well = breadth(sys.argv[1:])
    OUTPUT.write_text(f"{ratios.getvalue()}\n{table}", encoding="utf-8")
    print(f"Written to {OUTPUT}.")
    return went_well


if __name__ == "__main__":
    sys.exit(not main())
