"""Times hopfuse's training beside PyTorch and PyG on one GPU, one after the other in one run.

    python3 perf_tests/training_peers.py build/cuda/bin

It needs h5py, PyTorch with CUDA, and PyG. Times are in microseconds, without TF32.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Imported by name, so that the type checker does not need them.
torch: Any = importlib.import_module("torch")
h5py: Any = importlib.import_module("h5py")
pyg: Any = importlib.import_module("torch_geometric.nn")
functional = torch.nn.functional

WIDTHS_AND_CLASSES = {"arxiv": (128, 40), "reddit": (602, 41), "products": (100, 47)}
BATCH = 1024
WARM_UP_CALLS = 3
TIMED_CALLS = 31


def microseconds(call: Callable[[], Any]) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    for _ in range(WARM_UP_CALLS + TIMED_CALLS):
        torch.cuda.synchronize()
        start.record()
        call()
        stop.record()
        stop.synchronize()
        times.append(1e3 * start.elapsed_time(stop))
    return statistics.median(times[WARM_UP_CALLS:])


def time_dense_part(width: int, classes: int) -> dict[str, float]:
    """The nested-mean step without its sampling and aggregation, as one fused first layer."""
    nn = torch.nn
    model = nn.Sequential(nn.Linear(2 * width, 256), nn.ReLU(), nn.Linear(256, classes)).cuda()
    optimizer = torch.optim.AdamW(
        model.parameters(), 3e-3, weight_decay=5e-4, fused=True, capturable=True
    )
    inputs = torch.randn(BATCH, 2 * width, device="cuda")
    labels = torch.randint(classes, (BATCH,), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()

    with torch.cuda.stream(torch.cuda.Stream()):
        eager = microseconds(step)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return {"eager dense part": eager, "captured dense part": microseconds(graph.replay)}


def time_gcn(path: Path, classes: int) -> dict[str, float]:
    names = ("adjacency/indptr", "adjacency/indices", "x", "y", "train_mask")
    with h5py.File(path) as file:
        indptr, indices, x, labels, mask = (torch.from_numpy(file[n][:]).cuda() for n in names)
    nodes, width = x.shape
    edges = torch.stack([torch.repeat_interleave(indptr.diff()), indices.long()])
    matrix = torch.sparse_coo_tensor(
        edges, torch.ones(len(indices), device="cuda"), (nodes, nodes)
    )
    matrix = matrix.coalesce().to_sparse_csr()
    first = pyg.GCNConv(width, 64, cached=True, bias=False).cuda()
    second = pyg.GCNConv(64, classes, cached=True, bias=False).cuda()
    groups = [
        {"params": first.parameters(), "weight_decay": 5e-4},
        {"params": second.parameters()},
    ]
    optimizer = torch.optim.Adam(groups, 0.01, fused=True)
    labels = labels.masked_fill(~mask, -1)

    def forward(training: bool) -> Any:
        hidden = first(functional.dropout(x, 0.5, training), matrix).relu()
        return second(functional.dropout(hidden, 0.5, training), matrix)

    def epoch() -> None:
        optimizer.zero_grad()
        functional.cross_entropy(forward(True), labels, ignore_index=-1).backward()
        optimizer.step()

    results = {"PyG epoch": microseconds(epoch)}
    with torch.no_grad():
        return results | {"PyG forward": microseconds(lambda: forward(False))}


def time_hopfuse(folder: Path, shape: str) -> dict[str, float]:
    pattern = f"--benchmark_filter=^step/{shape}/{BATCH}/|^gcn_epoch/{shape}/auto"
    command = [str(folder / "hopfuse-bench"), pattern, "--benchmark_format=json"]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    step, gcn = json.loads(text[text.index(b"{") :])["benchmarks"]
    return {"step": step["real_time"], "epoch": gcn["real_time"], "forward": gcn["forward_us"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin", type=Path, help="the folder of hopfuse and hopfuse-bench")
    folder = parser.parse_args().bin
    torch.backends.cuda.matmul.allow_tf32 = False
    for shape, (width, classes) in WIDTHS_AND_CLASSES.items():
        times = time_hopfuse(folder, shape) | time_dense_part(width, classes)
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "graph.h5")
            subprocess.run(
                [folder / "hopfuse", "generate", "--like", shape, "-o", path], check=True
            )
            times |= time_gcn(path, classes)
        torch.cuda.empty_cache()
        listed = ", ".join(f"{name} {taken:.0f}" for name, taken in times.items())
        print(f"{shape}: {listed}", flush=True)


if __name__ == "__main__":
    main()
