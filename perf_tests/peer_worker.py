"""Times one peer on one file, under that peer's interpreter, and prints milliseconds as JSON.

Usage: peer_worker.py PEER TASK FILE
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

FANOUTS = (15, 10)
BATCH = 1024
RETAIL_FANOUTS = (10, 10)
RETAIL_BATCH = 10_000
SPMM_WIDTH = 64
DAY = 86_400
WINDOW = (335 * DAY, 700 * DAY)
WARM_UP_CALLS = 3
TIMED_CALLS = 31
SLOW_REPEATS = 5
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


class Graph:
    """A file's arrays, with the batch and the fanouts of its benchmarks."""

    def __init__(self, path: str, names: tuple[str, ...]) -> None:
        with load("h5py").File(path) as file:
            arrays = {name: load("torch").from_numpy(file[name][:]) for name in names}
            retail = "adjacency/time" in file
        self.indptr, self.indices = arrays["adjacency/indptr"], arrays["adjacency/indices"]
        self.x: Any = arrays.get("x")
        self.times: Any = arrays.get("adjacency/time")
        self.weights: Any = None
        self.nodes = len(self.indptr) - 1
        self.batch, self.fanouts = (RETAIL_BATCH, RETAIL_FANOUTS) if retail else (BATCH, FANOUTS)

    def keep_window_sorted(self) -> Any:
        """Spares the peers the window and the sort, and returns the roots' times."""
        torch = load("torch")
        inside = (self.times >= WINDOW[0]) & (self.times < WINDOW[1])
        rows = torch.repeat_interleave(self.indptr.diff().int())[inside]
        self.indices, self.times = self.indices[inside], self.times[inside]
        self.indptr = torch.searchsorted(rows, torch.arange(self.nodes + 1, dtype=rows.dtype))
        order = torch.argsort(rows.long() * WINDOW[1] + self.times)
        self.indices, self.times = self.indices[order], self.times[order]
        return WINDOW[1] - 1 - torch.arange(self.batch)


def dgl_means(data: Graph) -> dict[str, Method]:
    indptr, indices, x = data.indptr, data.indices, data.x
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


def pyg_means(data: Graph) -> dict[str, Method]:
    indptr, indices, x = data.indptr, data.indices, data.x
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


def dgl_blocks(data: Graph) -> dict[str, Method]:
    torch, graphbolt = load("torch"), load("dgl.graphbolt")
    root_times = None if data.times is None else data.keep_window_sorted()
    attributes = None if data.times is None else {"time": data.times}
    weights = None
    if data.weights is not None:
        weights, attributes = "weight", {"weight": data.weights}
    bolt = graphbolt.fused_csc_sampling_graph(
        data.indptr, data.indices, edge_attributes=attributes
    )
    fanouts = [torch.tensor([fanout]) for fanout in data.fanouts]

    def timeless(roots: Any) -> Any:
        nodes = roots.int()
        for fanout in fanouts:
            picks = bolt.sample_neighbors(nodes, fanout, probs_name=weights).sampled_csc
            nodes, _ = graphbolt.unique_and_compact_csc_formats(picks, nodes)
        return nodes

    def temporal(roots: Any) -> Any:
        nodes, times = roots.int(), root_times
        for fanout in fanouts:
            picks = bolt.temporal_sample_neighbors(
                nodes, times, fanout, edge_timestamp_attr_name="time"
            ).sampled_csc
            nodes, _, times = graphbolt.compact_csc_format(picks, nodes, times)
        return nodes

    return {"GraphBolt": timeless if root_times is None else temporal}


def pyg_blocks(data: Graph) -> dict[str, Method]:
    rule = {} if data.weights is None else {"edge_weight": data.weights}
    if data.times is not None:
        rule = {"seed_time": data.keep_window_sorted(), "disjoint": True}
        rule["edge_time"] = data.times
    sample, columns = load("pyg_lib.sampler").neighbor_sample, data.indices.long()
    return {"pyg-lib": lambda roots: sample(data.indptr, columns, roots, data.fanouts, **rule)[2]}


def time_methods(peer: str, task: str, path: str) -> dict[str, float]:
    further = {"fused": ("x",), "blocks_from_root": ("adjacency/time",)}.get(task, ())
    data = Graph(path, ("adjacency/indptr", "adjacency/indices", *further))
    if task == "blocks_weighted":
        data.weights = (3 * load("torch").randn(len(data.indices))).exp()
    means, blocks = (dgl_means, dgl_blocks) if peer == "dgl" else (pyg_means, pyg_blocks)
    methods = means(data) if task == "fused" else blocks(data)
    batches = [
        load("torch").randperm(data.nodes)[: data.batch].clone()
        for _ in range(WARM_UP_CALLS + TIMED_CALLS)
    ]
    results = {}
    for name, method in methods.items():
        first = method(batches[0])
        if (
            first.shape != (BATCH, data.x.shape[1])
            if task == "fused"
            else len(first) <= data.batch
        ):
            raise RuntimeError(f"{name} gave a result of the wrong shape")
        times = [milliseconds(method, roots) for roots in batches]
        results[name] = statistics.median(times[WARM_UP_CALLS:])
    return results


def time_spmm(peer: str, path: str) -> dict[str, float]:
    torch = load("torch")
    data = Graph(path, ("adjacency/indptr", "adjacency/indices"))
    x, columns = torch.rand(data.nodes, SPMM_WIDTH), data.indices.long()
    if peer == "dgl":
        dgl = load("dgl")
        targets = torch.repeat_interleave(data.indptr.diff())
        graph = dgl.graph((columns, targets), num_nodes=data.nodes).formats("csc")
        name, call = "DGL", partial(dgl.ops.copy_u_sum, graph, x)
    else:
        matrix = torch.sparse_csr_tensor(data.indptr, columns, torch.ones(len(columns)))
        name, call = "PyTorch", partial(torch.mm, matrix, x)
    call()
    return {name: statistics.median(milliseconds(call) for _ in range(SLOW_REPEATS))}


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

    return {"pandas + SciPy": statistics.median(milliseconds(read) for _ in range(SLOW_REPEATS))}


def main() -> None:
    peer, task, path = sys.argv[1:]
    if peer == "pandas":
        results = time_pandas(path)
    else:
        results = time_spmm(peer, path) if task == "spmm" else time_methods(peer, task, path)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
