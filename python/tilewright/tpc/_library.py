"""A shared library of TPC kernels with their glue, such as `GC_KERNEL_PATH` names on a card."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tilewright import _tpc
from tilewright._errors import BadTypeError
from tilewright.tpc import _arguments
from tilewright.tpc._kernel import Path, checked_march, encoded_path, launch
from tilewright.tpc._report import Report


def _bytes_of(params: Any) -> bytes:
    try:
        return memoryview(params).tobytes()
    except TypeError:
        raise BadTypeError.here(
            f"params must be bytes, not {type(params).__name__}",
            "make them with struct.pack, or pass a ctypes.Structure",
        ) from None


class Library:
    """Made by `load_library`."""

    def __init__(self, path: Path) -> None:
        name = encoded_path(path)
        self._native = _tpc.KernelLibrary(name)
        self._path = os.fsdecode(name)

    def __repr__(self) -> str:
        return f"<TPC kernel library {self._path!r}>"

    def guids(self, march: str | None = None) -> list[str]:
        """The names of its kernels for one generation, or for any."""
        names = self._native.guids(None if march is None else checked_march(march))
        return [name.decode(errors="replace") for name in names]

    def run(
        self,
        guid: str,
        inputs: object,
        outputs: object,
        params: object = b"",
        *,
        march: str | None = None,
        boxes: int | Sequence[int] | None = None,
        max_bundles: int | None = None,
    ) -> Report:
        """Asks the glue for the kernel `guid`, and runs that.

        `inputs` and `outputs` are lists of arrays or PyTorch tensors, which are used in place.
        `params` is the structure that the glue reads from `nodeParams`, as bytes. `march` chooses
        among generations that have the same GUID. The rest is as for `Kernel.run`.
        """
        if not isinstance(guid, str):
            raise BadTypeError.here(f"the GUID must be a str, not {type(guid).__name__}")
        run = partial(
            self._native.run,
            guid,
            None if march is None else checked_march(march),
            _arguments.operands(inputs, "input"),
            _arguments.operands(outputs, "output"),
            _bytes_of(params),
        )
        return launch(run, _tpc.RunOptions(), boxes, max_bundles)

    def operator(
        self,
        name: str,
        guid: str,
        *,
        params: Callable[..., object] | None = None,
        march: str | None = None,
    ) -> Callable[[Callable[..., Any]], Any]:
        """A decorator that registers the kernel `guid` with `torch.library`, as "space::name".

        The function's annotations give the schema, and it returns empty tensors for the outputs.
        Its tensors are the inputs. Its other arguments form the glue's parameters, as a C
        structure of `int`, `float` and `bool`, unless `params` makes those from all the arguments.
        """
        from tilewright.tpc import _operator

        _operator.check_guid(guid, self.guids(march), self._path)
        return partial(_operator.register, name, partial(self.run, guid, march=march), params)


def load_library(path: Path) -> Library:
    """A kernel library with either glue interface. It stays loaded until the process ends."""
    return Library(path)
