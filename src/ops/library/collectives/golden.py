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
    for axis in range(len(sender_coord)) if cluster_axis is None else (cluster_axis,):
        x = x.narrow(axis, sender_coord[axis], 1)
    return x.expand_as(input_tensor)


def _point_to_point(
    input_tensor: Any, sender_coord: Any, receiver_coord: Any, *, output_tensor: Any = None
) -> Any:
    """Shards that nothing has written are zero here."""
    result = torch.zeros_like(input_tensor) if output_tensor is None else output_tensor.clone()
    result[tuple(receiver_coord)] = input_tensor[tuple(sender_coord)]
    return result


# The overloads of an asynchronous form have their buffers and semaphores in different places.


def _all_gather_async(
    input_tensor: Any,
    second: Any = None,
    third: Any = None,
    *,
    dim: Any = None,
    cluster_axis: Any = None,
) -> Any:
    numbers = [each for each in (second, third) if isinstance(each, int)]
    given = dict(zip(("dim", "cluster_axis"), numbers, strict=False))
    return _all_gather(input_tensor, given.get("dim", dim), given.get("cluster_axis", cluster_axis))


def _reduce_scatter_async(
    input_tensor: Any,
    persistent_output_buffers: Any = None,
    dim: Any = None,
    *,
    cluster_axis: Any = None,
) -> Any:
    return _reduce_scatter(input_tensor, dim, cluster_axis)


def _all_reduce_async(
    input_tensor: Any, second: Any = None, third: Any = None, *, cluster_axis: Any = None
) -> Any:
    axis = third if torch.is_tensor(second) else None if isinstance(third, list | tuple) else second
    return _all_reduce(input_tensor, cluster_axis if axis is None else axis)


def _all_to_all_async(
    input_tensor: Any,
    _intermediate: Any = None,
    _output: Any = None,
    in_dim: Any = None,
    out_dim: Any = None,
) -> Any:
    return _all_to_all(input_tensor, in_dim, out_dim)


GOLDEN: dict[str, Function] = {
    "all_gather": _all_gather,
    "all_gather_async": _all_gather_async,
    "all_broadcast": _all_broadcast,
    "reduce_scatter": _reduce_scatter,
    "reduce_scatter_minimal_async": _reduce_scatter_async,
    "all_reduce": _all_reduce,
    "all_reduce_async": _all_reduce_async,
    "all_to_all_async_generic": _all_to_all,
    "all_to_all_async": _all_to_all_async,
    "mesh_partition": _partition,
    "broadcast": _broadcast,
    "point_to_point": _point_to_point,
}
