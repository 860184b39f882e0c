"""Do mergers show as spikes of influence between airlines' route maps?

Wu and others, Figs. 4 and 5. With no data given, a generated network with planted events stands in,
so this is no reproduction. The paper's data is the T-100 Domestic Segment table at
https://www.transtats.bts.gov: get a CSV for each year, with the columns YEAR, UNIQUE_CARRIER,
ORIGIN, DEST, CLASS and PASSENGERS.
"""

import pandas as pd
from study import arguments, finding, save, say

import mxdask as mx


def generated():
    """Airlines that serve the same regions up to 2001 and their own after, with three mergers."""
    airlines = list("ABCDEFGHIJKLMNO")
    early = mx.generate(nodes=300, layers=airlines, snapshots=5, partitions=1, communities=12)
    mergers = [("B", "A", 4), ("D", "C", 7), ("F", "E", 9)]
    late = mx.generate(nodes=300, layers=airlines, snapshots=12, mergers=mergers, seed=1)
    planted = ", ".join(f"{gone} into {kept} in {2002 + time}" for gone, kept, time in mergers)
    say("Stand-in", f"Generated routes, redrawn apart in 2002, with the mergers {planted}.")
    eras = [(early, 1997), (late, 2002)]
    return mx.read(pd.concat(era.to_pandas().eval(f"time = time + {year}") for era, year in eras))


def reported(path):
    """Scheduled passenger flights of the 15 carriers with the most routes."""
    net = mx.read(
        path / "*.csv" if path.is_dir() else path,
        source="ORIGIN",
        target="DEST",
        layer="UNIQUE_CARRIER",
        time="YEAR",
        where="CLASS == 'F' and PASSENGERS > 0",
        missing=[],
    )
    say("Data", f"{len(net.nodes):,} airports, in the years {net.times[0]} to {net.times[-1]}.")
    return net.sel(layer=net.summary.layers.edges.nlargest(15).index)


data, figures = arguments(__doc__, "a CSV of flight segments, or a folder of them", optional=True)
net = reported(data) if data else generated()
influence = mx.iinf(net)
events = mx.shocks(influence)
print(f"\n{events.iloc[:8, :7].to_string()}")

spikes = events[events.kind == "spike"].head(3)
named = [f"{e.source_layer} → {e.target_layer} in {e.time}" for e in spikes.itertuples()]
finding(
    "Influence spikes around mergers: HP and US in 2005, NW and DL in 2008, CO and UA in 2010.",
    f"The strongest spikes: {', '.join(named) or 'none'}.",
)
shifts = events[events.kind.str.startswith("system")]
finding(
    "Influence among all carriers fell after 2001.",
    f"Shifts: {', '.join(f'{e.kind} in {e.time}' for e in shifts.itertuples()) or 'none'}.",
)
title = None if data else "Generated routes"
save(mx.plot.heatmaps_over_time(influence, layers=net.layers), figures, "airlines-years", title)
axes = None
for event in spikes.itertuples():
    axes = mx.plot.pair_history(influence, event.source_layer, event.target_layer, ax=axes)
if axes:
    save(axes, figures, "airlines-mergers", title)
