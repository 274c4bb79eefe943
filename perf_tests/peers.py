"""Times hopfuse beside its CPU peers, one after the other in one run.

The peers cannot share an environment, so each is a worker under its own interpreter:

    python3 perf_tests/peers.py build/cpu/bin --dgl DGL/bin/python --pyg PYG/bin/python \
        --pandas python3

Every worker needs h5py and NumPy. docs/performance.md lists the other packages.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

WITH_FEATURES = (
    "fused/{}/1024",
    "blocks_uniform/{}/1024",
    "blocks_weighted/{}/1024",
    "spmm/{}/shuffled/64",
)
GRAPH_BENCHMARKS = {
    "arxiv": WITH_FEATURES,
    "reddit": WITH_FEATURES,
    "products": WITH_FEATURES,
    "retail": ("blocks_uniform/{}/10000", "blocks_from_root/{}/10000"),
}
TEXT_STYLES = ("snap", "gzip", "mtx", "timed", "dated", "names")
WORKER = Path(__file__).with_name("peer_worker.py")


def json_of(command: list[Any], environment: dict[str, str]) -> Any:
    finished = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE)
    return json.loads(finished.stdout[finished.stdout.index(b"{") :])


def compare(options: argparse.Namespace, folder: Path) -> None:
    environment = {
        **os.environ,
        "OMP_NUM_THREADS": str(options.threads),
        "HOPFUSE_BENCH_DIR": str(folder),
        "KOKKOS_DISABLE_WARNINGS": "1",
        "DGLBACKEND": "pytorch",
    }

    def report(benchmark: str, workers: list[str], path: Path) -> None:
        if not re.search(options.filter, benchmark):
            return
        if workers != ["pandas"] and not path.exists():
            generate = [options.bin / "hopfuse", "generate", "--like", path.stem, "-o", path]
            subprocess.run(generate, check=True)
        command = [options.bin / "hopfuse-bench", f"--benchmark_filter=^{benchmark}/"]
        result = json_of([*command, "--benchmark_format=json"], environment)["benchmarks"][0]
        ours = result["real_time"] / (1e3 if result["time_unit"] == "us" else 1)
        peers: dict[str, float] = {}
        for worker in workers:
            python = getattr(options, worker)
            peers |= json_of([python, WORKER, worker, benchmark.split("/")[0], path], environment)
        listed = ", ".join(f"{name} {taken:.2f}" for name, taken in peers.items())
        ratio = min(peers.values()) / ours
        print(f"{benchmark}: hopfuse {ours:.2f}, {listed} ms: {ratio:.1f}x", flush=True)

    samplers = [worker for worker in ("dgl", "pyg") if getattr(options, worker)]
    for shape, benchmarks in GRAPH_BENCHMARKS.items() if samplers else ():
        graph = folder / f"{shape}.h5"
        for benchmark in benchmarks:
            report(benchmark.format(shape), samplers, graph)
        graph.unlink(missing_ok=True)
    for style in TEXT_STYLES if options.pandas else ():
        text = folder / f"{style}_10M.txt"
        report(f"parse/{style}/10M", ["pandas"], text)
        text.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin", type=Path, help="the folder of hopfuse and hopfuse-bench")
    parser.add_argument("--dgl", metavar="PYTHON", help="an interpreter with DGL and GraphBolt")
    parser.add_argument("--pyg", metavar="PYTHON", help="an interpreter with pyg-lib")
    parser.add_argument("--pandas", metavar="PYTHON", help="an interpreter with pandas and SciPy")
    parser.add_argument("--filter", default="", help="a pattern for the benchmarks' names")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if not (options.dgl or options.pyg or options.pandas):
        parser.error("name at least one peer")
    with tempfile.TemporaryDirectory() as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()
