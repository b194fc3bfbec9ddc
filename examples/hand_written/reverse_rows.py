"""Launches a hand-written Metalium kernel with `ttnn.generic_op`, on every core.

Delete the `noc_async_writes_flushed()` in reverse_rows.cpp to see a fault and its two lines.
"""

from pathlib import Path

import numpy as np

import tilewright
import ttnn


def reverse_rows(source: ttnn.Tensor, device: ttnn.Device) -> ttnn.Tensor:
    rows, width = source.shape
    result = ttnn.empty_like(source)
    tensors = [source, result]

    count, cores, *_ = ttnn.split_work_to_cores(device.compute_with_storage_grid_size(), rows)
    shares = ttnn.RuntimeArgs()
    for number, core in enumerate(ttnn.corerange_to_cores(cores)):
        shares[core.x][core.y] = [number * rows // count, (number + 1) * rows // count]

    kernel = ttnn.KernelDescriptor(
        kernel_source=str(Path(__file__).with_suffix(".cpp")),
        core_ranges=cores,
        compile_time_args=[
            word
            for each in tensors
            for word in ttnn.TensorAccessorArgs(each).get_compile_time_args()
        ],
        named_compile_time_args=[("width", width)],
        runtime_args=shares,
        common_runtime_args=[each.buffer_address() for each in tensors],
        config=ttnn.ReaderConfigDescriptor(),
    )
    page = source.buffer_aligned_page_size()
    two_rows = ttnn.CBDescriptor(2 * page, cores, [ttnn.CBFormatDescriptor(0, source.dtype, page)])
    return ttnn.generic_op(tensors, ttnn.ProgramDescriptor(kernels=[kernel], cbs=[two_rows]))


def main() -> None:
    device = ttnn.open_device(device_id=0)
    values = np.random.default_rng(0).integers(0, 2**32, (500, 75), np.uint32)
    source = ttnn.from_numpy(values, layout=ttnn.ROW_MAJOR_LAYOUT, device=device)
    np.testing.assert_array_equal(ttnn.to_numpy(reverse_rows(source, device)), values[:, ::-1])
    print(f"500 rows reversed in {tilewright.last_run().cycles} cycles")
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
