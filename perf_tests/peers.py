"""Times hopfuse beside its CPU peers, one after the other in one run.

The peers cannot share an environment, so each is a worker under its own interpreter:

    python3 perf_tests/peers.py build/cpu/bin --dgl DGL/bin/python --pyg PYG/bin/python \
        --pandas python3

Every worker needs h5py and NumPy. docs/performance.md lists the other packages.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SHAPES = ("arxiv", "reddit", "products")
FANOUTS = (15, 10)
BATCH = 1024
WARM_UP_CALLS = 3
TIMED_CALLS = 31
TEXT_REPEATS = 5
TEXT_STYLES: dict[str, dict[str, Any]] = {
    "snap": {"sep": "\t", "skiprows": 1, "header": None},
    "gzip": {"sep": " ", "header": None, "compression": "gzip"},
    "mtx": {"sep": " ", "skiprows": 2, "header": None},
    "timed": {},
    "dated": {"parse_dates": ["time"], "date_format": "ISO8601"},
    "names": {},
}

# The workers' packages are imported by name, since no one environment has them all.
load = importlib.import_module
Method = Callable[[Any], Any]


def milliseconds(call: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    call(*arguments)
    return 1e3 * (time.perf_counter() - start)


def mean_of_bags(rows: Any, ids: Any, offsets: Any) -> Any:
    """PyTorch's fastest aggregation of sampled rows."""
    functional = load("torch.nn.functional")
    return functional.embedding_bag(ids, rows, offsets, mode="mean", include_last_offset=True)


def dgl_methods(indptr: Any, indices: Any, x: Any) -> dict[str, Method]:
    torch, dgl, graphbolt = load("torch"), load("dgl"), load("dgl.graphbolt")
    targets = torch.repeat_interleave(torch.arange(len(x)), indptr.diff())
    graph = dgl.graph((indices.long(), targets), num_nodes=len(x)).formats("csc")
    sampler = dgl.dataloading.NeighborSampler(list(reversed(FANOUTS)))
    bolt = graphbolt.fused_csc_sampling_graph(indptr, indices)

    def with_blocks(roots: Any) -> Any:
        inputs, _, blocks = sampler.sample_blocks(graph, roots)
        rows = x[inputs]
        for block in blocks:
            rows = dgl.ops.copy_u_mean(block, rows)
        return rows

    def with_graphbolt(roots: Any) -> Any:
        first = bolt.sample_neighbors(roots.int(), torch.tensor(FANOUTS[:1])).sampled_csc
        second = bolt.sample_neighbors(first.indices, torch.tensor(FANOUTS[1:])).sampled_csc
        inner = mean_of_bags(x, second.indices, second.indptr.int())
        return mean_of_bags(inner, torch.arange(len(inner)), first.indptr.long())

    return {"DGL": with_blocks, "GraphBolt": with_graphbolt}


def pyg_methods(indptr: Any, indices: Any, x: Any) -> dict[str, Method]:
    torch, sampler = load("torch"), load("pyg_lib.sampler")
    columns = indices.long()

    def hop(nodes: Any, fanout: int) -> tuple[Any, Any, Any]:
        row, column, reached = sampler.neighbor_sample(
            indptr, columns, nodes, [fanout], return_edge_id=False
        )[:3]
        return torch.searchsorted(row, torch.arange(len(nodes) + 1)), column, reached

    def with_pyg_lib(roots: Any) -> Any:
        outer_offsets, outer_ids, parents = hop(roots, FANOUTS[0])
        inner_offsets, inner_ids, leaves = hop(parents, FANOUTS[1])
        inner = mean_of_bags(x, leaves[inner_ids], inner_offsets)
        return mean_of_bags(inner, outer_ids, outer_offsets)

    return {"pyg-lib": with_pyg_lib}


def time_samplers(peer: str, path: str) -> dict[str, float]:
    torch, h5py = load("torch"), load("h5py")
    with h5py.File(path) as file:
        names = ("adjacency/indptr", "adjacency/indices", "x")
        indptr, indices, x = (torch.from_numpy(file[name][:]) for name in names)
    methods = (dgl_methods if peer == "dgl" else pyg_methods)(indptr, indices, x)
    batches = [torch.randperm(len(x))[:BATCH].clone() for _ in range(WARM_UP_CALLS + TIMED_CALLS)]
    results = {}
    for name, method in methods.items():
        if method(batches[0]).shape != (BATCH, x.shape[1]):
            raise RuntimeError(f"{name} gave a result of the wrong shape")
        times = [milliseconds(method, roots) for roots in batches]
        results[name] = statistics.median(times[WARM_UP_CALLS:])
    return results


def time_pandas(path: str) -> dict[str, float]:
    pandas, sparse, numpy = load("pandas"), load("scipy.sparse"), load("numpy")
    style = Path(path).name.split("_")[0]

    def read() -> Any:
        table = pandas.read_csv(path, **TEXT_STYLES[style])
        sources, targets = table.iloc[:, 0], table.iloc[:, 1]
        if style == "names":
            numbers = pandas.factorize(pandas.concat([sources, targets]))[0]
            sources, targets = numpy.split(numbers, 2)
        weights = table.iloc[:, 2] if table.shape[1] > 2 else numpy.ones(len(table), "float32")
        return sparse.coo_matrix((weights, (targets, sources))).tocsr()

    return {"pandas + SciPy": statistics.median(milliseconds(read) for _ in range(TEXT_REPEATS))}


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
        command = [options.bin / "hopfuse-bench", f"--benchmark_filter=^{benchmark}/"]
        result = json_of([*command, "--benchmark_format=json"], environment)["benchmarks"][0]
        ours = result["real_time"] / (1e3 if result["time_unit"] == "us" else 1)
        peers: dict[str, float] = {}
        for worker in workers:
            python = getattr(options, worker)
            peers |= json_of([python, __file__, "--worker", worker, path], environment)
        listed = ", ".join(f"{name} {taken:.2f}" for name, taken in peers.items())
        ratio = min(peers.values()) / ours
        print(f"{benchmark}: hopfuse {ours:.2f}, {listed} ms: {ratio:.1f}x", flush=True)
        path.unlink()

    samplers = [worker for worker in ("dgl", "pyg") if getattr(options, worker)]
    for shape in SHAPES if samplers else ():
        graph = folder / f"{shape}.h5"
        generate = [options.bin / "hopfuse", "generate", "--like", shape, "-o", graph]
        subprocess.run(generate, check=True)
        report(f"fused/{shape}/{BATCH}", samplers, graph)
    for style in TEXT_STYLES if options.pandas else ():
        report(f"parse/{style}/10M", ["pandas"], folder / f"{style}_10M.txt")


def main() -> None:
    if sys.argv[1:2] == ["--worker"]:
        peer, path = sys.argv[2:]
        print(json.dumps(time_pandas(path) if peer == "pandas" else time_samplers(peer, path)))
        return
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin", type=Path, help="the folder of hopfuse and hopfuse-bench")
    parser.add_argument("--dgl", metavar="PYTHON", help="an interpreter with DGL and GraphBolt")
    parser.add_argument("--pyg", metavar="PYTHON", help="an interpreter with pyg-lib")
    parser.add_argument("--pandas", metavar="PYTHON", help="an interpreter with pandas and SciPy")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if not (options.dgl or options.pyg or options.pandas):
        parser.error("name at least one peer")
    with tempfile.TemporaryDirectory() as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()
