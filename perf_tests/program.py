"""Times whole runs of the program beside a floor: its start, and its files' bytes.

    python3 perf_tests/program.py build/cpu/bin/hopfuse GRAPH.h5 ...

Each graph needs features. The time is the least of three runs, from the page cache.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

COMMANDS = [
    "info",
    "convert",
    "aggregate --fanout 15,10",
    "aggregate --fanout 15,10 --roots 0,1,2",
    "aggregate --fanout -1",
    "sample --fanout 5,5",
    "sample --fanout 5,5 --blocks",
    "propagate --norm gcn",
]
BLOCK = 8 << 20


def seconds(work: Callable[[], object], output: Path) -> float:
    times = []
    for _ in range(3):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def move_bytes(graph: Path, read: int, output: Path, written: int) -> None:
    block = bytearray(BLOCK)
    with graph.open("rb", buffering=0) as source, output.open("wb", buffering=0) as target:
        for _ in range(read // BLOCK):
            source.readinto(block)
        for _ in range(written // BLOCK):
            target.write(block)


def time_command(program: str, command: str, graph: Path, folder: Path) -> str:
    output = folder / "out.h5"

    def run(path: Path) -> float:
        words = [program, *command.split(), str(path)]
        words += [] if command == "info" else ["-o", str(output)]
        return seconds(lambda: subprocess.run(words, check=True, capture_output=True), output)

    start_up = run(folder / "tiny.h5")
    whole = run(graph)
    written = output.stat().st_size if output.exists() else 0
    # These leave the features unread.
    graph_only = command.split()[0] in ("info", "sample")
    read = adjacency_bytes(program, graph) if graph_only else graph.stat().st_size
    floor = start_up + seconds(lambda: move_bytes(graph, read, output, written), output)
    return f"{whole:7.3f} s, floor {floor:6.3f} s, {whole / floor:5.1f} times"


def adjacency_bytes(program: str, graph: Path) -> int:
    facts = json.loads(subprocess.check_output([program, "info", "--json", str(graph)]))
    return int(8 * facts["nodes"] + 4 * facts["edges"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("graphs", type=Path, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiny = ["generate", "--like", "arxiv", "--scale", "0.001", "-o", str(folder / "tiny.h5")]
        subprocess.run([arguments.program, *tiny], check=True, capture_output=True)
        for graph in arguments.graphs:
            for command in COMMANDS:
                result = time_command(arguments.program, command, graph, folder)
                print(f"{graph.name:16} {command:40} {result}", flush=True)


if __name__ == "__main__":
    main()
