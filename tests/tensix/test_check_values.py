"""`--check-values`: where a NaN or an infinity in an output arose, and what was never written."""

import numpy as np
import pytest
from engines import compute_on

import tilewright
import ttl
import ttnn
from harness import data, download, evaluate, fails_at, run_script, upload
from metalium import cb, faults, reader, run, tensor
from tilewright._overrides import overrides


@pytest.fixture(autouse=True, params=["chip", "fast", "exact"])
def checking(monkeypatch, request):
    monkeypatch.setattr(overrides, "check_values", True)
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", request.param)
    return request.param


def positive(tiles=(2, 2)):
    return data(tiles, low=1, high=2)


def on_two_nodes(device, x, function, rows=(0, 1)):
    """Node n takes row n of tiles."""

    @ttl.operation(grid=(2, 1))
    def each_row(x, y):
        feed = ttl.make_dataflow_buffer_like(x, (1, 2))
        drain = ttl.make_dataflow_buffer_like(y, (1, 2))

        @ttl.compute()
        def compute():
            with feed.wait() as block, drain.reserve() as result:
                result.store(function(block))

        @ttl.datamovement()
        def read():
            with feed.reserve() as block:
                ttl.copy(x[ttl.node(dims=1), 0:2], block).wait()

        @ttl.datamovement()
        def write():
            row = ttl.node(dims=1)
            with drain.wait() as block:
                if rows[0] <= row and row <= rows[-1]:
                    ttl.copy(block, y[row, 0:2]).wait()

    y = upload(np.full(x.shape, np.nan), device)
    each_row(upload(x, device), y)
    return download(y)


def test_names_the_line_node_and_tile(device):
    x = positive()
    x[37, 40] = -1.5

    def function(block):
        logs = ttl.math.log(block)  # arises
        total = ttl.math.reduce_sum(logs * 2.0, dims=[1])
        return ttl.block.broadcast(total, dims=[1], shape=(1, 2)) + block

    place = "element (5, 8) of a tile that comes from tile (1, 1) of 'x'"
    reach = "element [37, 0], in tile (1, 0) of 'y' (page 2), and 63 more elements"
    with fails_at("arises", "a NaN arises in log(-1.5)", place, "node (1, 0)", reach):
        on_two_nodes(device, x, function)


def test_a_nan_leads_back_to_the_overflow_behind_it():
    x = positive()
    x[3, 50] = 100

    def function(block):
        grown = ttl.math.exp(block)
        return grown / (grown + 1.0)  # arises

    with fails_at("arises", "div(inf, inf)", "before that, an infinity arises in exp(100)"):
        evaluate(function, x)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_matmul_blames_the_operand_that_reaches_each_element(transposed):
    a, b = positive(), positive()
    b[40, 7] = 0

    def function(left, right):
        inverse = ttl.math.recip(right)  # arises
        return left @ (ttl.block.transpose(inverse) if transposed else inverse)

    with fails_at("arises", "recip(0)", f"[0, 0, {40 if transposed else 7}]", "and 63 more"):
        evaluate(function, a, b)


def test_what_is_masked_away_is_not_reported():
    x, keep = data((1, 2)), (data((1, 2), 1) > 0).astype(float)

    def function(block, mask):
        scores = ttl.math.where(mask, block, ttl.block.fill(-np.inf, shape=(1, 2)))
        return ttl.math.exp(scores) + ttl.math.where(block > 0.0, ttl.math.sqrt(block), mask)

    want = np.exp(x) * keep + np.where(x > 0, np.sqrt(abs(x)), keep)
    np.testing.assert_allclose(evaluate(function, x, keep), want, rtol=2**-6)


def test_a_nan_that_the_chip_makes_a_zero_is_found(checking):
    a, b = positive(), positive()
    a[33, 2] = b[33, 2] = np.inf
    with pytest.raises(tilewright.Error, match="a NaN arises") as caught:
        evaluate(lambda a, b: (a - b) * 0.5, a, b)
    text = str(caught.value)
    assert "sub(inf, inf)" in text and "[0, 33, 2]" in text
    hidden = [x in text for x in ("the chip gives 0", "output as 0 at", "only looks finite")]
    assert hidden == [checking == "chip"] * 3


def test_a_nan_is_not_masked_by_the_infinity_that_the_packer_makes_of_it():
    x = positive()
    x[3, 50] = -1

    def function(block):
        logs = ttl.math.log(block)  # arises
        return ttl.math.recip(ttl.block.transpose(logs + 1.0))

    with fails_at("arises", "a NaN arises in log(-1)", "[0, 50, 3]"):
        evaluate(function, x, fp32_dest_acc_en=True)


def test_a_mask_that_the_matrix_unit_scales_is_not_reported():
    x, keep = data((1, 2)), data((1, 2), 1) > 0

    def function(block, mask, scale):
        return ttl.math.exp(mask * scale + block)

    got = evaluate(function, x, np.where(keep, 0, -np.inf), np.full(x.shape, 0.25))
    np.testing.assert_allclose(got, np.exp(x) * keep, rtol=2**-6)


def test_what_a_scaler_of_zero_leaves_out_is_not_reported_on_the_chip(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_NUMERICS", "chip")
    x, scaler = np.ones((1, 32, 32)), np.ones((1, 32, 32))
    x[0, :, 20:], scaler[0, :, 20:] = np.inf, 0
    body = """compute_kernel_hw_startup(1, 0, 16);
        reduce_init<PoolType::SUM, ReduceDim::REDUCE_ROW>(0, 1, 16);
        SECTION(1, reduce_tile<PoolType::SUM, ReduceDim::REDUCE_ROW>(0, 1, 0, 0, 0))
        reduce_uninit();"""
    np.testing.assert_array_equal(compute_on([x, scaler], 1, body)[0, :, 0], 20)


def test_of_two_arms_the_chosen_one_is_blamed():
    x = -positive()

    def function(block):
        unused = ttl.math.sqrt(block)
        chosen = ttl.math.log(block)  # arises
        return ttl.math.where(block > 0.0, unused, chosen)

    with fails_at("arises", "log("):
        evaluate(function, x)


def test_padding_is_not_reported(device):
    x = positive()[:40, :50]
    np.testing.assert_allclose(on_two_nodes(device, x, ttl.math.recip), 1 / x, rtol=2**-8)


def test_one_that_came_with_an_input_names_its_page(device):
    x = positive()
    x[2, 33] = np.nan
    with pytest.raises(tilewright.Error, match=r"NaN is already in tile \(0, 1\) of 'x' \(page 1"):
        on_two_nodes(device, x, ttl.math.exp)


def test_a_mask_of_padding_keeps_the_origin(device):
    x = ttnn.from_numpy(np.array([[np.nan, 1, 2]], np.float32), ttnn.float32, device=device)
    with pytest.raises(tilewright.Error, match="a NaN is already in"):
        ttnn.sum(x, -1)


def test_lists_pages_that_were_never_written_and_ignores_what_they_hold(device):
    with pytest.warns(UserWarning, match=r"2 of the 4 pages of 'y': 2-3; the first is tile \(1, 0"):
        got = on_two_nodes(device, positive(), ttl.math.exp, rows=[0])
    assert np.isfinite(got[:32]).all()


def test_an_overflow_in_the_packers_sum_is_the_packs():
    body = """init_sfpu(0, 16); cb_reserve_back(16, 1); acquire_dst(); copy_tile(0, 0, 0);
        pack_tile<true>(0, 16, 0); pack_reconfig_l1_acc(1);
        pack_tile<true>(0, 16, 0); // here
        pack_reconfig_l1_acc(0); release_dst(); cb_push_back(16, 1);"""
    with faults("an infinity arises in a pack to bfloat16"):
        compute_on([np.full((1, 32, 32), 3e38)], 1, body)


def test_follows_a_store_through_l1_and_a_tensor(device):
    body = """const uint32_t page = get_write_ptr(0);
        auto* values = reinterpret_cast<volatile uint32_t*>(page);
        for (int i = 0; i < 16; ++i) values[i] = 0;
        values[5] = 0xFF800000; // here
        noc_async_write(page, get_noc_addr(page + 64), 64); noc_async_write_barrier();
        noc_async_write(page + 64, t0.get_noc_addr(0), 64); noc_async_write_barrier();
        noc_async_read(t0.get_noc_addr(0), page + 128, 64); noc_async_read_barrier();
        noc_async_write(page, t0.get_noc_addr(0), 64); noc_async_write_barrier();
        noc_async_write(page + 128 + 16, t1.get_noc_addr(0), 32); noc_async_write_barrier();"""
    scratch = tensor(device, np.zeros((1, 16), np.uint32))
    out = tensor(device, np.zeros((1, 8), np.float32), dtype=ttnn.float32)
    with faults(r"(?s)a negative infinity is stored here.*element \[0, 1\]"):
        run([scratch, out], reader(body), cbs=[cb(0)])


@pytest.mark.usefixtures("older_metalium")
def test_negative_integers_are_not_nans():
    x = np.full((1, 32, 32), -1, np.int32)
    body = """init_sfpu(0, 16); SECTION(1, copy_tile(0, 0, 1); copy_dest_values_init();
        copy_dest_values<DataFormat::Int32>(1, 0); typecast_tile_init(); typecast_tile<8, 0>(0))"""
    got = compute_on([x], 1, body, [ttnn.int32, ttnn.float32], fp32_dest_acc_en=True)
    np.testing.assert_array_equal(got, x)


def test_the_launcher_has_the_flag(tmp_path):
    script = tmp_path / "overflow.py"
    script.write_text(
        "import numpy as np, ttnn\n"
        "x = ttnn.from_numpy(np.full((32, 32), 3e38), dtype=ttnn.bfloat16,\n"
        "                    layout=ttnn.TILE_LAYOUT, device=ttnn.open_device())\n"
        "ttnn.add(x, x)\n"
    )
    launcher = ("-c", "from tilewright._cli import main; raise SystemExit(main())", "run")
    checked = run_script(*launcher, "--check-values", str(script))
    assert checked.returncode == 1 and "an infinity arises in add(" in checked.stderr
