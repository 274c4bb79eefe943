"""Draws the README's chart from hopfuse-bench's JSON. It needs Matplotlib.

python3 perf_tests/chart.py docs/speed.json docs/speed.svg
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

SHAPES = ("arxiv", "reddit", "products")
OURS = "#0b6bcb"
THEIRS = "#a0a6ad"


def draw(axes: Any, title: str, bars: dict[str, tuple[str, list[float]]]) -> None:
    height = 0.8 / len(bars)
    for place, (label, (color, times)) in enumerate(bars.items()):
        rows = [row + (place + 0.5) * height - 0.4 for row in range(len(SHAPES))]
        drawn = axes.barh(rows, times, height, label=label, color=color)
        axes.bar_label(drawn, [f"{time:,.0f}" for time in times], padding=3, fontsize=8)
    axes.set_title(title, loc="left", fontsize=10)
    axes.set_yticks(range(len(SHAPES)), SHAPES)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set_xticks([])
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(0, 0), ncols=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()
    benchmarks = json.loads(arguments.results.read_text())["benchmarks"]
    results = {entry["name"].split("/iterations")[0]: entry for entry in benchmarks}

    def times(name: str, counter: str = "real_time") -> list[float]:
        return [results[name.format(shape)][counter] for shape in SHAPES]

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
    fused, product = "fused/{}/1024", "spmm/{}/shuffled/64"
    draw(
        left,
        "Two-hop mean of 1,024 roots on an H100, µs",
        {
            "hopfuse": (OURS, times(fused)),
            "FuseSampleAgg's method, as we wrote it": (THEIRS, times(fused, "paper_us")),
        },
    )
    draw(
        right,
        "Full-graph product at width 64, µs",
        {"hopfuse": (OURS, times(product)), "cuSPARSE": (THEIRS, times(product, "cusparse_us"))},
    )
    figure.savefig(arguments.chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
