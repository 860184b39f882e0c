"""Which kinds of political event predict which, by year and by week?

Wu and others, Figs. 3 and 10 to 12, used all ICEWS events between states. A sample of events
between actors of all kinds (Boschee and others 2015; Garcia-Duran and others 2018) stands in, so
this is no reproduction. Put these in one folder: the test and valid files of TemporalKGs/icews05-15
in https://github.com/mniepert/mmkb, and the columns name and code of the table cameo_codes in
https://github.com/andybega/icews, saved as cameo_codes.csv.
"""

import pandas as pd
from study import arguments, finding, save, say

import mxdask as mx

# Codebooks differ on root 09, investigate.
PENTA_CLASSES = {
    "neutral": [1, 2],
    "verbal cooperation": [3, 4, 5],
    "material cooperation": [6, 7, 8],
    "verbal conflict": [9, 10, 11, 12, 13, 16],
    "material conflict": [14, 15, 17, 18, 19, 20],
}

data, figures = arguments(__doc__, "the folder with icews_*.txt and cameo_codes.csv")
codes = pd.read_csv(data / "cameo_codes.csv", dtype=str, index_col="name").code
events = mx.read(data / "icews_*.txt", source=0, layer=1, target=2, time=3, period="day")
by_root = events.group_layers(codes.str[:2].to_dict())
say("Stand-in", f"A sample of events among {len(events.nodes):,} actors, not all among states.")

yearly = mx.iinf(by_root.resample("year"))
bits = yearly.iinf.sel(time="2013").squeeze("time").to_pandas()
finding(
    "Into 2013, intent to cooperate (03) predicts diplomatic cooperation (05) far better than "
    "military posture (15), and codes 01 to 05 are the strongest sources.",
    f"03 → 05 is {bits.loc['03', '05']:.1e} bits and 03 → 15 is {bits.loc['03', '15']:.1e}. The "
    f"strongest sources are {', '.join(bits.sum(axis=1).nlargest(5).index)}.",
)
save(mx.plot.heatmap(yearly, time="2013", layers=by_root.layers), figures, "icews-2013")

patterns = yearly.iinf.to_series().unstack("time").query("source_layer != target_layer")
likeness = patterns.corrwith(patterns.shift(axis=1)).dropna()
finding(
    "The pattern is stable from year to year.",
    f"Each year's values correlate with the last year's at {likeness.min():.2f} to "
    f"{likeness.max():.2f}. Shock alarms: {len(mx.shocks(yearly))}.",
)
save(mx.plot.heatmaps_over_time(yearly, layers=by_root.layers), figures, "icews-years")

weeks = by_root.resample("week").sel(time=slice("2013-12-30", "2014-06-29"))
usual = mx.iinf(weeks, pooled=True).iinf.to_series()
finding(
    "In the first 26 weeks of 2014, the pattern is much like the yearly one, but weaker.",
    f"The weeks' mean correlates with the years' at {usual.corr(patterns.mean(axis=1)):.2f}, and "
    f"is {usual.sum() / patterns.mean(axis=1).sum():.1%} of its size.",
)

class_of = {f"{root:02}": name for name, roots in PENTA_CLASSES.items() for root in roots}
by_class = weeks.group_layers(class_of)
groups = mx.influence_groups(by_class)
apart = " | ".join(", ".join(layers) for layers in groups.joins[-1][:2])
finding(
    "Penta classes might divide into groups with little influence between them (left open).",
    f"Two groups ({apart}) have {groups.crossing_share[2]:.0%} of the influence between them.",
)
panels = mx.plot.heatmaps_over_time(mx.iinf(by_class), layers=list(PENTA_CLASSES), columns=5)
save(panels, figures, "icews-weeks")
