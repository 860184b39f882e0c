"""Timings as lines of progress, and as Markdown."""

from collections.abc import Iterable, Sequence

from benchmarks.breadth.contest import CASES, EVERY_SERIES
from benchmarks.breadth.inputs import SOURCES
from benchmarks.breadth.measuring import Timing
from benchmarks.breadth.running import Row

NOTICEABLE = 0.1  # Seconds. No call that takes longer should lose to its script.
_KEY = (
    "A cell is milliseconds in-process / on two worker processes, and in brackets how many times "
    "as fast as the fastest script the in-process call is. Bold marks a loss in a call of over "
    f"{NOTICEABLE} s."
)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.2g}"


def _ratio(timing: Timing | None) -> float | None:
    if timing is None or timing.error or not timing.scripts:
        return None
    return min(timing.scripts.values()) / timing.seconds


def line(row: Row, on_cluster: bool) -> str:
    timing = row.cluster if on_cluster else row.local
    words = [f"{row.call:<36}{row.input:<10}{'cluster' if on_cluster else '':<7}"]
    if timing.seconds is not None:
        words.append(f"{_figure(1e3 * timing.seconds):>7} ms")
    if ratio := _ratio(timing):
        words.append(f"{_figure(ratio):>6}×")
    words += [f"{name} {_figure(1e3 * taken)} ms;" for name, taken in timing.scripts.items()]
    words += [f"[{timing.note}]"] * bool(timing.note) + [f"FAILED {timing.error}"] * bool(
        timing.error
    )
    return " ".join(words)


def _cell(row: Row | None, unit: float = 1e-3) -> str:
    if row is None:
        return ""
    timings = [timing for timing in (row.local, row.cluster) if timing is not None]
    text = " / ".join("failed" if each.error else _figure(each.seconds / unit) for each in timings)
    if ratio := _ratio(row.local):
        is_bad = ratio < 1 and row.local.seconds > NOTICEABLE
        text += f" (**{_figure(ratio)}×**)" if is_bad else f" ({_figure(ratio)}×)"
    return text


def _table(header: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in body]
    return (
        "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])
        if lines
        else ""
    )


def _bullets(title: str, items: list[str]) -> str:
    return (
        "\n".join([f"{title}:\n", *(f"- {item}" for item in items)]) if items else f"{title}: none."
    )


def _losses(rows: list[Row]) -> list[str]:
    """The most time lost comes first."""
    losing = [row for row in rows if (_ratio(row.local) or 1) < 1]
    losing.sort(key=lambda row: min(row.local.scripts.values()) - row.local.seconds)
    slow, quick = [], {}
    for row in losing:
        ours, scripts = row.local.seconds, row.local.scripts
        best = min(scripts, key=scripts.get)
        times = f"{_figure(1e3 * ours)} ms against {_figure(1e3 * scripts[best])} ms"
        if ours > NOTICEABLE:
            slow.append(f"`{row.call}` on {row.input}: {times} ({best})")
        else:
            quick.setdefault(row.call, []).append(f"{row.input} {times}")
    return [
        _bullets(f"Warm in-process calls of over {NOTICEABLE} s that lose to a script", slow),
        _bullets("Shorter calls that lose", [f"`{c}`: {'; '.join(t)}" for c, t in quick.items()]),
    ]


def failures(rows: list[Row]) -> list[str]:
    return [
        f"`{row.call}` on {row.input}{where}: {timing.error}"
        for row in rows
        for where, timing in (("", row.local), (", on the cluster", row.cluster))
        if timing is not None and timing.error
    ]


def markdown(rows: list[Row]) -> str:
    by_call = {call: {row.input: row for row in rows if row.call == call} for call in CASES}
    by_call = {call: own for call, own in by_call.items() if own}
    main = [call for call in by_call if set(CASES[call].inputs) >= set(EVERY_SERIES.split())]
    commands = [call for call in by_call if CASES[call].is_command]
    others = [call for call in by_call if call not in main + commands]

    def inputs_of(calls: list[str]) -> list[str]:
        return [name for name in SOURCES if any(name in by_call[call] for call in calls)]

    def named(row: Row) -> str:
        return f"{row.input} ({row.local.note})" if row.local.note else row.input

    def titled(command: str) -> str:
        note = next(iter(by_call[command].values())).local.note
        return f"`{command}` ({note})" if note else f"`{command}`"

    sizes = {row.input: row.local.size for row in rows if row.local.size}
    parts = {call: [named(r) for r in by_call[call].values() if r.local.note] for call in main}
    blocks = [
        _table(
            ["Input", "What it is", "Nodes", "Layers", "Snapshots", "Edges"],
            ([name, SOURCES[name].about, size] for name, size in sizes.items()),
        ),
        _KEY,
        _table(
            ["Input", *(f"`{call}`" for call in main)],
            ([name, *(_cell(by_call[c].get(name)) for c in main)] for name in inputs_of(main)),
        ),
        "\n".join(f"- `{call}` ran on {', '.join(own)}." for call, own in parts.items() if own),
        _table(
            ["Call", "Script", "Inputs"],
            (
                [
                    f"`{call}`",
                    ", ".join(
                        {name: 0 for r in by_call[call].values() for name in r.local.scripts}
                    ),
                    "; ".join(f"{named(row)}: {_cell(row)}" for row in by_call[call].values()),
                ]
                for call in others
            ),
        ),
        _table(
            ["Seconds, plain / with `--workers 2`", *inputs_of(commands)],
            (
                [titled(call), *(_cell(by_call[call].get(name), 1) for name in inputs_of(commands))]
                for call in commands
            ),
        ),
        *_losses(rows),
        _bullets("Failed", failures(rows)) if failures(rows) else "",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
