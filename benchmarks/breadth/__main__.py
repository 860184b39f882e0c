"""Time every public call and command beside its best plain script, and check that they agree."""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence

from benchmarks.breadth import measuring, running, tables
from benchmarks.breadth.contest import CASES


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.breadth", description=__doc__)
    add = parser.add_argument
    add("--call", default="", metavar="REGEX", help="only the calls that match")
    add("--input", default="", metavar="REGEX", help="only the inputs that match")
    add("--no-cluster", action="store_true", help="time nothing on worker processes")
    add("--no-commands", action="store_true", help="leave out the command line")
    add("--scale", type=float, default=1, help="the size of the generated inputs")
    add("--limit", type=float, default=120, metavar="SECONDS", help="stop a case after this long")
    add("--profile", action="store_true", help="profile each mxdask call, and time nothing")
    add("--list", action="store_true", help="name the calls and their inputs")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> tuple[str, bool]:
    """Print the rows as they come and then the Markdown. Gives that, and whether all went well."""
    options, start = _options(arguments), time.perf_counter()
    if options.list:
        print("\n".join(f"{call:<36}{' '.join(case.inputs)}" for call, case in CASES.items()))
        return "", True
    commands = not (options.no_commands or options.profile)
    rows = running.chosen(options.call, options.input, commands)
    if not rows:
        sys.exit("No case matches. --list names the calls and their inputs.")
    if options.profile:
        with tempfile.TemporaryDirectory() as scratch:
            for case, data in running.with_inputs(rows, options.scale, scratch):
                print(f"{case.call}: {data.source.about}")
                measuring.profile(case, data)
        return "", True
    for row, on_cluster in running.fill(rows, options.scale, not options.no_cluster, options.limit):
        print(f"{time.perf_counter() - start:4.0f} s  {tables.line(row, on_cluster)}", flush=True)
    text = tables.markdown(rows)
    print(f"\n{text}")
    return text, not tables.failures(rows)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:])[1])
