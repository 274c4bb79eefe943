"""Saves a PyG or OGB data set for hopfuse, and reads a result. Run, it tries PyG's karate club."""

import subprocess
from typing import Any

import h5py
import numpy


def save_pyg(path: str, data: Any) -> None:
    """`data` is a torch_geometric.data.Data, such as Planetoid(root, "Cora")[0]."""
    with h5py.File(path, "w") as file:
        for name in "edge_index edge_weight edge_time x y train_mask val_mask test_mask".split():
            if getattr(data, name, None) is not None:
                file[name] = getattr(data, name).cpu().numpy()


def save_ogb(path: str, dataset: Any) -> None:
    """`dataset` is an ogb.nodeproppred.NodePropPredDataset."""
    graph, labels = dataset[0]
    split = dataset.get_idx_split()
    with h5py.File(path, "w") as file:
        file["edge_index"] = graph["edge_index"]
        file["x"] = graph["node_feat"]
        file["y"] = numpy.nan_to_num(labels, nan=-1).astype("int64").squeeze()
        for ours, theirs in ("train", "train"), ("val", "valid"), ("test", "test"):
            file[f"{ours}_mask"] = numpy.isin(numpy.arange(graph["num_nodes"]), split[theirs])


def read_output(path: str) -> Any:
    """What aggregate, propagate or predict wrote: a row for each root, or for each node."""
    with h5py.File(path) as file:
        return file["out"][:]


if __name__ == "__main__":
    from torch_geometric.datasets import KarateClub

    save_pyg("karate.h5", KarateClub()[0])
    subprocess.run("hopfuse aggregate karate.h5 --fanout 15,10 -o out.h5".split(), check=True)
    print(read_output("out.h5").shape)
