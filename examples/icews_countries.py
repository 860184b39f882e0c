"""Does talk between countries predict their deeds?

Wu and others, Figs. 3, 9 and 10, used 20 kinds of ICEWS event between states. Yearly counts in four
classes (Boschee and others 2015, prepared by the netify authors) stand in, so this is no
reproduction. Get the table icews of https://github.com/netify-dev/netify, and save it as CSV.
"""

from study import arguments, finding, save, say

import mxdask as mx

CLASSES = ["verbCoop", "matlCoop", "verbConf", "matlConf"]

data, figures = arguments(__doc__, f"a CSV with the columns i, j, year, {', '.join(CLASSES)}")
net = mx.read(data, source="i", target="j", time="year", layer_columns=CLASSES, directed=True)
say("Stand-in", f"Events among {len(net.nodes)} countries in four classes, not twenty.")

influence = mx.iinf(net)
bits = influence.iinf.sel(time=2013).to_pandas()
print(f"\nIINF into 2013, in bits\n{bits.round(4).to_string()}")
at = {"time": 2013, "source_layer": "verbCoop", "target_layer": "matlCoop"}
parts = mx.decompose_influence(net).sel(at)
forward, backward = bits.loc["verbCoop", "matlCoop"], bits.loc["matlCoop", "verbCoop"]
finding(
    "Verbal cooperation predicts other kinds of event better than they predict it.",
    f"Verbal → material cooperation is {forward:.4f} bits, and the reverse {backward:.4f}. Of the "
    f"first, {parts.synergy.item() / forward:.0%} is synergy with the target's own past.",
)
pair = [("verbCoop", "matlCoop")]
null = mx.iinf(net.sel(time=[2012, 2013]), null="degree", pairs=pair).sel(at)
say(
    "Caution",
    f"Busy countries are busy in every class. Rewired with its degrees kept, the source still "
    f"gives {null.null_mean.item():.4f} bits (p = {null.null_p_value.item():.3f}).",
)
spread = (influence.iinf.std("time") / influence.iinf.mean("time")).max().item()
finding(
    "The pattern is stable from year to year.",
    f"No pair's standard deviation over the years is above {spread:.0%} of its mean. "
    f"Shock alarms: {len(mx.shocks(influence))}.",
)
save(mx.plot.heatmaps_over_time(influence, layers=CLASSES), figures, "icews-countries")
