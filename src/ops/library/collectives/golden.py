"""What the operations of this folder should give, in PyTorch.

Each takes all shards as one tensor, whose first two axes are the rows and columns of the mesh.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from tilewright.ttnn._goldens import Function


def _in_groups(x: Any, axis: int | None, among: Callable[[list[Any]], Sequence[Any]]) -> Any:
    """`among` turns the shards of the chips that work together into their results."""
    lines = x.flatten(0, 1)[None] if axis is None else x.movedim(axis, 1)
    results = torch.stack([torch.stack([*among([*line])]) for line in lines])
    return results[0].unflatten(0, x.shape[:2]) if axis is None else results.movedim(1, axis)


def _all_gather(input_tensor: Any, dim: int, cluster_axis: int | None = None) -> Any:
    return _in_groups(input_tensor, cluster_axis, lambda xs: [torch.cat(xs, dim)] * len(xs))


def _all_broadcast(input_tensor: Any, cluster_axis: int | None = None) -> Any:
    return _all_gather(input_tensor.unsqueeze(2), 0, cluster_axis).unbind(2)


def _reduce_scatter(input_tensor: Any, dim: int, cluster_axis: int | None = None) -> Any:
    return _in_groups(
        input_tensor, cluster_axis, lambda xs: torch.stack(xs).sum(0).chunk(len(xs), dim)
    )


def _all_reduce(input_tensor: Any, cluster_axis: int | None = None) -> Any:
    return _in_groups(input_tensor, cluster_axis, lambda xs: [sum(xs)] * len(xs))


def _all_to_all(
    input_tensor: Any, in_dim: int, out_dim: int, cluster_axis: int | None = None
) -> Any:
    def among(xs: list[Any]) -> list[Any]:
        parts = [x.chunk(len(xs), out_dim) for x in xs]
        return [torch.cat(received, in_dim) for received in zip(*parts, strict=True)]

    return _in_groups(input_tensor, cluster_axis, among)


def _partition(input_tensor: Any, dim: int, cluster_axis: int | None = None) -> Any:
    def among(xs: list[Any]) -> list[Any]:
        return [x.chunk(len(xs), dim)[rank] for rank, x in enumerate(xs)]

    return _in_groups(input_tensor, cluster_axis, among)


def _broadcast(input_tensor: Any, sender_coord: Any, cluster_axis: int | None = None) -> Any:
    x = input_tensor
    for axis in (0, 1) if cluster_axis is None else (cluster_axis,):
        x = x.narrow(axis, sender_coord[axis], 1)
    return x.expand_as(input_tensor)


def _point_to_point(input_tensor: Any, sender_coord: Any, receiver_coord: Any) -> Any:
    """The shards that are not written are zero here."""
    result = torch.zeros_like(input_tensor)
    result[tuple(receiver_coord)] = input_tensor[tuple(sender_coord)]
    return result


def _by_keyword(function: Function) -> Function:
    """For forms whose other arguments differ in their order."""

    def apply(input_tensor: Any, *, dim: int, cluster_axis: int | None = None) -> Any:
        return function(input_tensor, dim, cluster_axis)

    return apply


GOLDEN: dict[str, Function] = {
    "all_gather": _all_gather,
    "all_gather_async": _by_keyword(_all_gather),
    "all_broadcast": _all_broadcast,
    "reduce_scatter": _reduce_scatter,
    "reduce_scatter_minimal_async": _by_keyword(_reduce_scatter),
    "all_reduce": _all_reduce,
    "all_reduce_async": _all_reduce,
    "all_to_all_async_generic": _all_to_all,
    "all_to_all_async": _all_to_all,
    "mesh_partition": _partition,
    "broadcast": _broadcast,
    "point_to_point": _point_to_point,
}
