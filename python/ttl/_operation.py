"""`@ttl.operation`: checks a call, compiles on the first of its kind, and launches."""

from __future__ import annotations

import functools
import inspect
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from tilewright import _checks, _precision, _runtime
from tilewright._card.real import adopt
from tilewright._errors import (
    BadTypeError,
    BadValueError,
    Error,
    Location,
    is_own_file,
    user_location,
)
from tilewright._overrides import overrides
from tilewright._process import in_native_code
from tilewright.ttnn import Tensor
from tilewright.ttnn._default_layout import tile_if_left_out
from tilewright.ttnn._default_type import widen_if_left_out
from tilewright.ttnn._operation import call
from ttl import _meshes, _resources, _targets, _variants
from ttl._captures import Fixed, summary_of
from ttl._frontend import bytecode, ir, source, varying
from ttl._frontend.declarations import called_grids
from ttl._frontend.domains import DeviceDomain, placements_of
from ttl._frontend.module import Body, MeshUse, Module, build_module, is_unified
from ttl._frontend.slices import NeedsFloat32, TensorArgument
from ttl._series import Series, recent
from ttl._settings import Settings, answer_command_line, is_set
from ttl._storage import borrowed

_CACHED_PROGRAMS = 64
_TENSOR_ATTRIBUTES = {"shape", "padded_shape", "dtype", "layout", "tile"}
_FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")


@dataclass(frozen=True)
class _Declaration:
    location: Location | None
    grid: Any
    options: str | None
    compute_attributes: dict[str, ir.Attribute]
    resource_factory: Callable[..., Any] | None
    mesh: MeshUse


class Operation:
    """A kernel program. Calling it with tensors runs it on their device."""

    def __init__(self, function: FunctionType, declaration: _Declaration) -> None:
        self._function = function
        self._declaration = declaration
        self._signature = inspect.signature(function)
        self._programs: dict[
            Hashable, tuple[_runtime.Program, dict[Hashable, str], _precision.Variants]
        ] = {}
        self._series: OrderedDict[Hashable, Series] = OrderedDict()
        self._resources: object = None  # Of the latest launch, kept alive for its factory.
        self._searches_files = False
        self._unread: list[str] = []
        self._texts = source.current_texts(function)  # The file may change before the first call.

    def __call__(self, *arguments: Any, options: str | None = None, **keywords: Any) -> None:
        if ir.in_kernel():
            self._expand(arguments, keywords)
            return
        arguments, keywords = borrowed(arguments), {k: borrowed(v) for k, v in keywords.items()}
        try:
            with in_native_code():
                self._launch(options, *arguments, **keywords)
        except Error as failure:
            if self._unread:
                failure._append_note(
                    f"the source of '{self._unread[0]}' is missing, so Python itself has run it, "
                    "which unrolls every loop; define it in a file or in a notebook's cell"
                )
            raise

    def _launch(self, options: str | None, /, *arguments: Any, **keywords: Any) -> None:
        tensors: list[tuple[str, Tensor]] = []
        try:
            return self._launch_as_it_is(options, arguments, keywords, tensors)
        except NeedsFloat32 as request:
            if not widen_if_left_out(*tensors[request.position]):
                raise request.otherwise from None
        return self._launch(options, *arguments, **keywords)

    def _launch_as_it_is(
        self,
        options: str | None,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        tensors: list[tuple[str, Tensor]],
    ) -> None:
        """`tensors` receives those among the arguments."""
        answer_command_line()
        settings = Settings.now(self._declaration.options if options is None else options)
        try:
            bound = self._signature.bind(*arguments, **keywords)
        except TypeError as problem:
            raise BadTypeError.here(
                f"{self._function.__name__}{self._signature}: {problem}"
            ) from None
        bound.apply_defaults()

        kinds: list[Fixed] = []

        def describe(name: str, tensor: Tensor) -> object:
            tile_if_left_out(tensor, call)
            tensors.append((name, tensor))
            added = {
                k: v for k, v in vars(tensor).items() if k[0] != "_" and k not in _TENSOR_ATTRIBUTES
            }
            kind = Fixed(
                (*tensor.shape, tensor.dtype, tensor.layout, tensor.tile, tensor.memory_config())
            )
            kinds.append(kind)
            return [kind, added] if added else kind

        captured = summary_of((self._function, _map_tensors(bound.arguments, describe)))
        target = _targets.target_of(self._function.__name__, tensors)
        chip = target.chip
        grid = self._grid(chip.name, target.grid, arguments, keywords)
        called_grids.append(grid)

        circumstances = (
            grid,
            chip.name,
            target.shape,
            overrides.max_l1,
            settings,
            _checks.settings(),
            _precision.is_studied(),
        )
        series = recent(self._series, (*kinds, circumstances), Series)
        if settings.lifts_numbers and not _precision.is_studied():
            series.note_call(bound.arguments)

        def build() -> Module:
            with varying.following(self._names_derived_from(series.changing)):
                return self._build(bound, chip, grid, target.shape)

        module = build() if captured is None or self._searches_files else None
        key = ir.structure_of(module) if module else captured, circumstances
        program, roles, variants = self._programs.pop(key, (None, {}, _precision.Variants()))
        cache_hit = program is not None
        if program is None:
            flags_location = self._declaration.location if options is None else None
            module = module or build()
            program, cache_hit = series.program_for(
                module,
                lambda ready: settings.compile(self._function.__name__, ready, flags_location),
            )
            if _precision.is_studied():
                is_final = self._declaration.resource_factory is None and not program.spans_mesh
                variants = _variants.of(
                    program, self._function.__name__, module, settings, is_final
                )
        if module:
            roles = module.roles
            if module.searches_files and not self._searches_files:
                self._searches_files, key = True, (ir.structure_of(module), circumstances)
        if not (settings.initial_path or settings.final_path):
            self._programs[key] = program, roles, variants
        if len(self._programs) > _CACHED_PROGRAMS:
            del self._programs[next(iter(self._programs))]
        launches, resources, bare = not is_set("TTLANG_COMPILE_ONLY"), None, program
        if launches and (factory := self._declaration.resource_factory):
            given = [_targets.as_given(tensor) for _, tensor in tensors]
            program, resources = _resources.provide(factory, program, roles, grid, given)
        domain = self._declaration.mesh.domain
        reserved = _meshes.reserved_links(program, domain, roles, resources) if launches else ()
        _targets.emit_runner(program, tensors, bare, roles, reserved)
        if launches:
            with _precision.knowing(variants):
                target.run(program, tensors, cache_hit, reserved)
            self._resources = resources

    def _names_derived_from(self, arguments: set[str]) -> set[str]:
        definition = source.find_definition(self._function) if arguments else None
        return varying.derived_names(definition.node, arguments) if definition else arguments

    def _expand(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        builder = ir.builder()
        if builder.role != "unified" or not is_unified(self._function):
            raise ir.error("only unified operations can call one another")
        if self._declaration.resource_factory:
            raise ir.error(
                f"'{self._function.__name__}' has a runtime_resource_factory, so it cannot be "
                "part of another operation",
                "give the factory to the outer operation",
            )
        if self._declaration.mesh.placements:
            raise ir.error(
                f"'{self._function.__name__}' has mesh_program_placements, so it cannot be part of "
                "another operation"
            )
        if domain := self._declaration.mesh.domain:
            builder.declared.use_domain(domain)
        with builder.placement.expanding():
            builder.interpreter.invoke(self._function, *arguments, **keywords)

    def _grid(
        self,
        chip: str,
        nodes: tuple[int, int],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
    ) -> tuple[int, int]:
        grid, location = self._declaration.grid, self._declaration.location
        if callable(grid):
            grid = grid(*arguments, **keywords)
        if isinstance(grid, str) and grid in ("full", "auto"):
            grid = overrides.grid or nodes
        is_pair = isinstance(grid, tuple | list) and len(grid) == 2
        if not is_pair or not all(hasattr(n, "__index__") and n >= 1 for n in grid):
            raise BadValueError.at(
                location, f'grid must be (columns, rows) or "full", not {grid!r}'
            )
        columns, rows = map(int, grid)
        if columns > nodes[0] or rows > nodes[1]:
            largest = _runtime.chip_named("blackhole").grid
            fits = columns <= largest[0] and rows <= largest[1]
            raise BadValueError.at(
                location,
                f"a grid of {columns} x {rows} does not fit the "
                f"{nodes[0]} x {nodes[1]} nodes of {chip}",
                "it fits blackhole: set TILEWRIGHT_CHIP=blackhole" if fits else "",
            )
        return columns, rows

    def _build(
        self,
        bound: inspect.BoundArguments,
        chip: _runtime.Chip,
        grid: tuple[int, int],
        mesh_shape: tuple[int, ...],
    ) -> Module:
        tensors: list[TensorArgument] = []

        def stand_in(name: str, tensor: Tensor) -> TensorArgument:
            tensors.append(TensorArgument(tensor, name, len(tensors)))
            return tensors[-1]

        bound.arguments = _map_tensors(bound.arguments, stand_in)
        code = self._function.__code__
        location = self._declaration.location or Location(code.co_filename, code.co_firstlineno)
        return build_module(
            Body(self._function, bound.args, bound.kwargs, tensors, location, self._unread),
            grid,
            chip.circular_buffers if overrides.max_dfbs is None else overrides.max_dfbs,
            {
                "ttl.name": self._function.__name__,
                "ttl.chip": chip.name,
                "ttl.cancellation_fault": chip.cancellation_fault,
                "ttl.buffer_limit": chip.circular_buffers,
                "ttl.l1_bytes": chip.usable_l1 if overrides.max_l1 is None else overrides.max_l1,
            },
            self._declaration.compute_attributes,
            replace(self._declaration.mesh, shape=mesh_shape),
        )


def _as_function(operation: Operation) -> Callable[..., None]:
    """A reloader brings old references up to date only if they are to functions, whose attributes
    it replaces. It may also compile the new body under this file's name."""
    body = operation._function
    if is_own_file(body.__code__.co_filename):
        body.__code__ = bytecode.moved(
            body.__code__, body.__globals__.get("__file__", "<reloaded>")
        )

    @functools.wraps(body)
    def run(*arguments: Any, **keywords: Any) -> None:
        vars(run)["_operation"](*arguments, **keywords)

    vars(run).update(_operation=operation, _is_kernel_program=True)
    return run


# Not a closure: one that calls itself would keep the tensors until Python collects garbage.
def _converted(name: str, value: Any, convert: Callable[[str, Tensor], Any]) -> Any:
    value = adopt(name, value)
    if isinstance(value, Tensor):
        return convert(name, value)
    if type(value) in (list, tuple):
        return type(value)(
            _converted(f"{name}[{index}]", item, convert) for index, item in enumerate(value)
        )
    if hasattr(value, "shape") and hasattr(value, "dtype") and len(value.shape) > 0:
        kind = f"{type(value).__module__}.{type(value).__name__}"
        raise BadTypeError.here(
            f"the argument '{name}' is a {kind}, and must be a tensor of Tilewright's ttnn",
            "convert it with ttnn.from_torch or ttnn.from_numpy",
        )
    return value


def _map_tensors(
    arguments: dict[str, Any], convert: Callable[[str, Tensor], Any]
) -> dict[str, Any]:
    """The arguments with each tensor converted, those in lists and tuples too."""
    return {name: _converted(name, value, convert) for name, value in arguments.items()}


def operation(
    grid: Any = "full",
    indexing_maps: object = None,
    iterator_types: object = None,
    num_outs: int = 1,
    memory_space: str = "L1",
    tiled: bool = True,
    fp32_dest_acc_en: bool | None = None,
    dst_full_sync_en: bool | None = None,
    math_fidelity: str | None = None,
    options: str | None = None,
    *,
    device_domain: DeviceDomain | None = None,
    mesh_program_placements: Sequence[Any] | None = None,
    runtime_resource_factory: Callable[..., _resources.ProgramRuntimeResources] | None = None,
    factory_cache: object = None,
    factory_cache_key: object = None,
    **unsupported: Any,
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Makes an operation of a function whose body declares buffers and kernels.

    `grid` is (columns, rows), "full" for all of the device's nodes, or a function of the call's
    arguments that returns one of those. `options` holds compiler flags; see `--ttl-help`.
    The five parameters after `grid` say nothing that the tensors do not, and are ignored.
    `device_domain` names the devices of a mesh, of which `mesh_program_placements` run it.
    `runtime_resource_factory` is called before each launch, for what external C++ needs.
    `factory_cache` and its key are ignored too: equal operations share programs through the cache.
    """
    if unsupported:
        raise BadTypeError.here(f"@ttl.operation does not support '{next(iter(unsupported))}'")
    if runtime_resource_factory is not None and not callable(runtime_resource_factory):
        raise BadTypeError.here("runtime_resource_factory must be a function")
    if not isinstance(device_domain, DeviceDomain | None):
        raise BadTypeError.here(f"device_domain must be a ttl.DeviceDomain, not {device_domain!r}")
    mesh = MeshUse(device_domain, placements_of(mesh_program_placements))
    given = {"ttl.fp32_dest_acc_en": fp32_dest_acc_en, "ttl.dst_full_sync_en": dst_full_sync_en}
    attributes: dict[str, ir.Attribute] = {k: bool(v) for k, v in given.items() if v is not None}
    if math_fidelity is not None:
        if math_fidelity not in _FIDELITIES:
            raise BadValueError.here(
                f"math_fidelity must be one of {_FIDELITIES}, not {math_fidelity!r}"
            )
        attributes["ttl.math_fidelity"] = _FIDELITIES.index(math_fidelity) + 1
    declaration = _Declaration(
        user_location(), grid, options, attributes, runtime_resource_factory, mesh
    )

    def decorate(function: Callable[..., Any]) -> Callable[..., None]:
        if not isinstance(function, FunctionType):
            raise BadTypeError.here(
                "@ttl.operation(...) goes on a function, and needs its parentheses"
            )
        return _as_function(Operation(function, declaration))

    return decorate
