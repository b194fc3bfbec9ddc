"""Traces, which record launches to replay them, and the events that order command queues."""

from __future__ import annotations

from dataclasses import dataclass

from tilewright import _launch, _profile, _runtime
from tilewright._errors import BadValueError
from tilewright._process import in_native_code
from tilewright.ttnn._checks import require, require_queue
from tilewright.ttnn._device import Device


class MeshTraceId:
    """Names a trace. It holds the launches until it is released."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._trace: _runtime.Trace | None = _runtime.Trace(device._native)


def _trace_of(function: str, device: Device, trace_id: MeshTraceId) -> _runtime.Trace:
    require(function, "mesh_device", device, Device)
    if require(function, "trace_id", trace_id, MeshTraceId)._device is not device:
        raise BadValueError.here(f"ttnn.{function}: the trace is of another device")
    if trace_id._trace is None:
        raise BadValueError.here(f"ttnn.{function}: the trace has been released")
    return trace_id._trace


def begin_trace_capture(mesh_device: Device, *, cq_id: int | None = None) -> MeshTraceId:
    """Until `end_trace_capture`, launches on the device are recorded and do not run."""
    require_queue("begin_trace_capture", cq_id)
    return MeshTraceId(require("begin_trace_capture", "mesh_device", mesh_device, Device))


def end_trace_capture(
    mesh_device: Device, trace_id: MeshTraceId, *, cq_id: int | None = None
) -> None:
    require_queue("end_trace_capture", cq_id)
    _trace_of("end_trace_capture", mesh_device, trace_id).end()


def execute_trace(
    mesh_device: Device, trace_id: MeshTraceId, *, cq_id: int | None = None, blocking: bool = True
) -> None:
    """Runs the launches on the same addresses. They have ended when this returns."""
    require_queue("execute_trace", cq_id)
    trace = _trace_of("execute_trace", mesh_device, trace_id)
    with in_native_code():
        trace.replay(_launch.options(), _profile.after_launch)


def release_trace(mesh_device: Device, trace_id: MeshTraceId) -> None:
    _trace_of("release_trace", mesh_device, trace_id)
    trace_id._trace = None


@dataclass(frozen=True)
class MeshEvent:
    """A point in a command queue. Every command has ended when it returns, so it has passed."""

    _device: Device


def record_event(
    mesh_device: Device,
    cq_id: int | None = None,
    sub_device_ids: object = (),
    device_range: object = None,
) -> MeshEvent:
    require_queue("record_event", cq_id)
    return MeshEvent(require("record_event", "mesh_device", mesh_device, Device))


def wait_for_event(cq_id: int | None = None, mesh_event: MeshEvent | None = None) -> None:
    require_queue("wait_for_event", cq_id)
    require("wait_for_event", "mesh_event", mesh_event, MeshEvent)._device._native.require_open()


def event_synchronize(mesh_event: MeshEvent) -> None:
    require("event_synchronize", "mesh_event", mesh_event, MeshEvent)._device._native.require_open()
