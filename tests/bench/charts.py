"""The charts of docs/performance.md. Each is drawn if the run has its figures, for both brokers."""

from __future__ import annotations

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from bench.report import Results, spelled
from bench.steady import CURVE
from bench.targets import SCALES, TARGETS, advantage, scaled_name

BROKERS = {"kafka": ("Apache Kafka 3.9.1", "#c25410"), "odradek": ("Odradek", "#1f66c1")}
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "odradek",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
PLAIN_NUMBERS = FuncFormatter(lambda value, _: spelled(value))


def draw_advantages(results: Results) -> Figure | None:
    targets = {**TARGETS["single"], **TARGETS["replicated"], **TARGETS["partitions"], **TARGETS["controller"]}
    ratios = {
        row: ratio
        for row in targets
        if (ratio := advantage(row, results["odradek"].get(row, 0), results["kafka"].get(row, 0)))
    }
    if not ratios:
        return None
    figure = Figure((9, 1.2 + 0.2 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    colours = [BROKERS["odradek"][1] if ratio >= targets[row] else "#9aa0a6" for row, ratio in ratios.items()]
    axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color=colours)
    axes.scatter([targets[row] for row in ratios], list(ratios), marker="|", color="black", label="Target", zorder=2)
    axes.set(xscale="log", ylim=(len(ratios), -1), xlabel="Odradek's advantage over Kafka. Grey misses its target.")
    axes.set_xticks([1, 2, 3, 5, 10, 20, 50, 100], labels=["1x", "2x", "3x", "5x", "10x", "20x", "50x", "100x"])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend(loc="upper right")
    return figure


def draw_steady_writing(results: Results) -> Figure | None:
    if f"{CURVE} 0" not in results["odradek"]:
        return None
    figure = Figure((9, 3), layout="constrained")
    axes = figure.subplots()
    for subject, (label, colour) in BROKERS.items():
        curve = [value for row, value in results[subject].items() if row.startswith(CURVE)]
        axes.plot(curve, label=label, color=colour, linewidth=1)
    axes.set(yscale="log", xlabel="Seconds of writing 50 MB/s", ylabel="The slowest write, ms")
    axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def draw_scaling(results: Results) -> Figure | None:
    if not TARGETS["scaling"].keys() <= results["odradek"].keys() & results["kafka"].keys():
        return None
    figure = Figure((9, 5), layout="constrained")
    for row, unit in zip(figure.subplots(2, 2), ("records/s", "CPU ns a record"), strict=True):
        for axes, thing in zip(row, ("connection", "partition"), strict=True):
            for subject, (label, colour) in BROKERS.items():
                figures = [results[subject][f"{scaled_name(count, thing)}: {unit}"] for count in SCALES]
                axes.plot(SCALES, figures, label=label, color=colour, marker="o")
            axes.set(xscale="log", xlabel=f"{thing}s", ylabel=unit, ylim=0)
            axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
            axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def draw_charts(results: Results, folder: Path) -> None:
    if not results.keys() >= BROKERS.keys():
        return
    folder.mkdir(parents=True, exist_ok=True)
    with rc_context(STYLE):
        for name, draw in {
            "advantage": draw_advantages,
            "steady": draw_steady_writing,
            "scaling": draw_scaling,
        }.items():
            if figure := draw(results):
                figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})
