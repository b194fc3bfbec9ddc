"""The data-movement API of hand-written kernels, in each spelling, judged by the bytes it moves."""

import numpy as np
import pytest

import ttnn
from metalium import cb, compute, core_set, faults, grid, reader, run, semaphore, tensor, writer

OBJECTS = [
    f"api/dataflow/{name}.h" for name in ("circular_buffer", "dataflow_buffer", "noc_semaphore")
]
SHORT = """
    #define P(address) reinterpret_cast<volatile uint32_t*>(address)
    #define COL(x) worker_logical_col_to_virtual_col[x]
    #define ROW(y) worker_logical_row_to_virtual_row[y]"""


def numbered(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=np.uint32).reshape(shape)


def results(device, body, count, **options):
    """Runs `body`, which passes `count` words to `put`."""
    out = tensor(device, np.zeros((1, count), np.uint32))
    code = f"""
        uint32_t* next = reinterpret_cast<uint32_t*>(get_write_ptr(7));
        const auto put = [&](auto... words) {{ ((*next++ = words), ...); }};
        {body}
        noc_async_write_page(0, t0, get_write_ptr(7)); noc_async_write_barrier();"""
    cbs = [cb(7), *options.pop("cbs", [])]
    return run([out], reader(code, **options), cbs=cbs)[0].tolist()


# Each copies page `i` of t0 to t1 through `at`. A page has 72 bytes, which no memory aligns.
COPIES = {
    "pages": "noc_async_read_page(i, t0, at); READ; noc_async_write_page(i, t1, at);",
    "generators": """
        const InterleavedAddrGen<t0.is_dram> from = {t0.bank_base_address, 72};
        const auto to = get_interleaved_addr_gen<true, 72>(t1.get_bank_base_address());
        noc_async_read(get_noc_addr(i, from), at, 72); READ; noc_async_write_tile(i, to, at);""",
    "banks": """
        noc_async_read_one_packet(t0.get_noc_addr(i), at, 72); READ;
        noc.async_write(ring, AllocatorBank<AllocatorBankType::DRAM>(), 72, {},
                        {.bank_id = i % NUM_DRAM_BANKS,
                         .addr = t1.bank_base_address + i / NUM_DRAM_BANKS * t1.page_size});""",
    "state": """
        noc_async_read_one_packet_set_state(t0.get_noc_addr(i) + 64, 64);
        noc_async_read_one_packet_with_state(t0.get_noc_addr(i), at);
        noc_async_read_with_state(t0.get_noc_addr(i, 64), at + 64, 8); READ;
        noc_async_write_one_packet_set_state(t1.get_noc_addr(i), 16);
        noc_async_write_one_packet_with_state(at, t1.get_noc_addr(i));
        noc_async_write_with_state(at + 16, t1.get_noc_addr(i, 16), 56);""",
    "transactions": """
        noc_async_read_set_trid(i % 16); noc_async_read_page(i, t0, at);
        noc_async_read_barrier_with_trid(i % 16);
        noc_async_write_one_packet_with_trid(at, t1.get_noc_addr(i), 72, 3);
        noc_async_write_barrier_with_trid(3); continue;""",
    "posted": """
        noc_async_read_page(i, t0, at); READ;
        noc.async_write<NocOptions::POSTED>(ring, t1, 72, {}, {.page_id = i});
        noc.async_writes_flushed<NocOptions::POSTED>(); continue;""",
    "objects": """
        noc.async_read<NocOptions::TXN_ID, 128>(t0, DataflowBuffer(0), 72, {.page_id = i}, {},
                                                {.trid = 5});
        while (!noc.is_read_trid_flushed(5)) {}
        noc.async_write(use<CircularBuffer::AddrSelector::WRITE_PTR>(ring), t1, 16, {}, {i});
        noc.async_write(CoreLocalMem<uint32_t>(at) + 2, PageView(t1), 56, {.offset_bytes = 8},
                        {.page_id = i, .offset_bytes = 16});""",
    "experimental": """
        using experimental::Noc;
        noc.async_read<Noc::TxnIdMode::ENABLED>(t0, experimental::CoreLocalMem<char>(at), 72,
                                                {.page_id = i}, {}, NOC_UNICAST_WRITE_VC, 5);
        noc.async_read_barrier<Noc::BarrierMode::TXN_ID>(5);
        for (const auto& page : t1.pages(i, i + 1)) noc.async_write(ring, page, 72, {}, {});""",
}


@pytest.mark.parametrize("spelling", COPIES)
def test_pages_are_copied(chip, device, spelling):
    values = numbered(29, 18)
    body = f"""
        const Noc noc; CircularBuffer ring(0);
        const uint32_t at = ring.get_write_ptr();
        for (uint32_t i = 0; i < 29; ++i) {{ {COPIES[spelling]} noc_async_write_barrier(); }}"""
    kernel = reader(body, includes=OBJECTS, defines=[("READ", "noc_async_read_barrier()")])
    result = run([tensor(device, values), tensor(device, 0 * values)], kernel, cbs=[cb(0)])
    np.testing.assert_array_equal(result, values)


@pytest.mark.usefixtures("older_metalium")
def test_generators_of_tiles_and_of_powers_of_two(chip, device):
    values = numbered(96, 160)
    body = """
        const InterleavedAddrGenFast<false> from = {.bank_base_address = t0.bank_base_address,
            .page_size = get_tile_size(0), .data_format = get_dataformat(0)};
        const InterleavedPow2AddrGen<true> to = {t1.bank_base_address, 12};
        for (uint32_t i = 0; i < 15; ++i) {
          noc_async_read_tile(i, from, get_write_ptr(0)); noc_async_read_barrier();
          noc_async_write_page(i, to, get_write_ptr(0)); noc_async_write_barrier();
        }"""
    tensors = [
        tensor(device, values, ttnn.TILE_LAYOUT, memory_config=ttnn.L1_MEMORY_CONFIG),
        tensor(device, 0 * values, ttnn.TILE_LAYOUT),
    ]
    includes = ["dataflow_api.h", "hostdevcommon/common_values.hpp"]
    result = run(tensors, reader(body, includes=includes), cbs=[cb(0, dtype=ttnn.uint32)])
    np.testing.assert_array_equal(result, values)


def test_a_barrier_for_one_transaction_leaves_the_others_in_flight(device):
    body = """
        noc_async_read_set_trid(1); noc_async_read_page(0, t0, get_write_ptr(0));
        noc_async_read_set_trid(2); noc_async_read_page(1, t0, get_write_ptr(0) + 64);
        noc_async_read_barrier_with_trid(1);
        *P(get_write_ptr(0));
        *P(get_write_ptr(0) + 64); // here
        noc_async_read_barrier();"""
    with faults("in kernel 'reader'"):
        run([tensor(device, numbered(2, 4))], reader(body, before=SHORT), cbs=[cb(0)])


@pytest.mark.parametrize("at_run_time", [0, 16, 32 | 64, 8 | 64, 4 | 16 | 32, 124])
@pytest.mark.parametrize("contiguous", [False, True])
def test_accessor_of_rank_3_with_fields_at_run_time(device, at_run_time, contiguous):
    shape, shard, banks = (3, 5, 4), (2, 2, 3), [0x1213, 0x1412, 0x1315]
    fields = {
        4: [3],
        8: [3 | contiguous << 31],
        16: shape,
        32: shard,
        64: [banks[0] | banks[1] << 16, banks[2]],
    }
    fixed = [9, 1 | at_run_time, 64]
    common = [9, 9]
    for flag, words in fields.items():
        (common if flag & at_run_time else fixed).extend(words)
    body = """
        constexpr TensorAccessorArgs<1, 2> args;
        const auto tensor = TensorAccessor(args, 4096);
        put(args.next_compile_time_args_offset(), args.next_common_runtime_args_offset());
        const auto show = [&](uint64_t at) { put((at >> 36 & 63) << 8 | at >> 42, at); };
        for (const auto& page : tensor.pages()) show(page.noc_addr());
        show(tensor.get_noc_addr(std::array{2, 3, 1}));
        show(tensor.get_shard_noc_addr(std::array{1, 1, 0}));
        for (const auto& page : tensor.shard_pages(5)) put(page.page_id());"""

    def place(page):
        box, within = np.divmod(page, shard)
        number = np.ravel_multi_index(box, (2, 3, 2))
        bank, turn = divmod(number, 4) if contiguous else divmod(number, 3)[::-1]
        return [banks[bank], 4096 + 64 * (12 * turn + np.ravel_multi_index(within, shard))]

    pages = [*np.ndindex(shape), (2, 3, 1), (2, 2, 0)]
    expected = [len(fixed), len(common), *(word for page in pages for word in place(page))]
    expected += np.arange(60).reshape(shape)[:2, 4:, 3:].ravel().tolist()  # Shard 5 overhangs.
    options = {"compile_time_args": fixed, "common_runtime_args": common}
    assert results(device, body, len(expected), **options) == expected


def test_each_core_sends_the_shards_that_it_holds(chip, device):
    values, cores = numbered(160, 96), [(6, 0), (7, 0), (6, 1), (7, 1)]
    config = ttnn.MemoryConfig(
        ttnn.TensorMemoryLayout.BLOCK_SHARDED,
        ttnn.BufferType.L1,
        ttnn.ShardSpec(core_set(cores), (96, 64), ttnn.ShardOrientation.COL_MAJOR),
    )
    body = """
        for (uint32_t shard = 0; shard < t0.dspec().num_shards(); ++shard)
          if (t0.is_local_shard(shard))
            for (const auto& page : t0.shard_pages(shard))
              Noc().async_write(page, t1, 4096, {}, {.page_id = page.page_id()});
        noc_async_write_barrier();"""
    tensors = [
        tensor(device, values, ttnn.TILE_LAYOUT, memory_config=config),
        tensor(device, 0 * values, ttnn.TILE_LAYOUT),
    ]
    np.testing.assert_array_equal(run(tensors, reader(body, cores, includes=OBJECTS)), values)


def test_tuples_of_accessors(device):
    tensors = [
        tensor(device, numbered(3, 4)),
        tensor(device, 100 + numbered(3, 4), memory_config=ttnn.L1_MEMORY_CONFIG),
        tensor(device, np.zeros((2, 4), np.uint32)),
    ]
    body = """
        const auto typed = make_tensor_accessor_tuple(make_tensor_accessor_args_tuple<2, 0>(), 0);
        const auto sources = make_abstract_tensor_accessor_wrappers(typed);
        for (uint32_t i = 0; i < 2; ++i) {
          noc_async_read(sources[i].get_noc_addr(2), get_write_ptr(0), 16);
          noc_async_read_barrier();
          noc_async_write_page(i, t2, get_write_ptr(0)); noc_async_write_barrier();
        }"""
    kernel = reader(body, args=[each.buffer_address() for each in tensors])
    assert run(tensors, kernel, cbs=[cb(0)]).tolist() == [[9, 10, 11, 12], [109, 110, 111, 112]]


@pytest.mark.parametrize("loopback", [False, True])
def test_multicast_handshake_with_objects(chip, device, loopback):
    values, cores = numbered(1, 8), [(5, 1), (6, 1), (7, 1)]
    body = """
        const Noc noc; CircularBuffer ring(0); Semaphore<> ready(0), sent(1), one(2);
        ring.reserve_back(1);
        if (x == 5) {
          noc.async_read(t0, ring, 32, {}, {}); noc.async_read_barrier();
          ready.down(2);
          noc.async_write_multicast(ring, ring, 32, 2, {}, {COL(6), ROW(1), COL(7), ROW(1)}, true);
          noc.async_writes_flushed();
          if (LOOPBACK) {
            sent.set_multicast(noc, COL(6), ROW(1), COL(7), ROW(1), 2); noc.async_write_barrier();
            one.relay_multicast<NocOptions::MCAST_INCL_SRC>(noc, ready, COL(5), ROW(1), COL(7),
                                                            ROW(1), 3);
          } else {
            one.relay_multicast(noc, sent, COL(6), ROW(1), COL(7), ROW(1), 2);
          }
        } else {
          ready.up(noc, COL(5), my_y[noc_index], 1);
          if (!LOOPBACK) sent.wait(1);
        }
        if (LOOPBACK) ready.wait(1);
        noc.async_write(ring, t1, 32, {}, {.page_id = x - 5});
        noc.async_full_barrier();"""
    result = run(
        [tensor(device, values), tensor(device, np.zeros((3, 8), np.uint32))],
        reader(
            body, cores, includes=OBJECTS, before=SHORT, defines=[("LOOPBACK", f"{loopback:d}")]
        ),
        cbs=[cb(0, cores=cores)],
        semaphores=[semaphore(id, cores, initial=id // 2) for id in range(3)],
    )
    np.testing.assert_array_equal(result, np.tile(values, (3, 1)))


def test_zeros_and_inline_writes(device):
    body = """
        const Noc noc; const CoreLocalMem<volatile uint32_t> words(get_write_ptr(0));
        for (uint32_t i = 0; i < 200; ++i) words[i] = 0x11223344;
        noc.async_write_zeros(words, 640, {.offset_bytes = 16}); noc.write_zeros_l1_barrier();
        noc.inline_dw_write(UnicastEndpoint(), 0xAABBCCDD,
                            {my_x[0], my_y[0], words.get_address()}, 0b0110);
        noc.async_write_barrier();
        put(words[0], words[3], words[4], words[163], words[164]);"""
    old = 0x11223344
    assert results(device, body, 5, includes=OBJECTS, cbs=[cb(0)]) == [0x11BBCC44, old, 0, 0, old]


@pytest.mark.usefixtures("unpopped_blocks")
def test_a_buffers_interface_follows_its_pointers(device):
    body = """
        LocalCBInterface& ring = get_local_cb_interface(tt::CBIndex::c_1);
        const uint32_t start = ring.fifo_limit - ring.fifo_size;
        put(ring.fifo_page_size, ring.fifo_num_pages, start == get_read_ptr(1));
        cb_reserve_back(1, 2); cb_push_back(1, 2); cb_wait_front(1, 1); cb_pop_front(1, 1);
        put(ring.fifo_wr_ptr - start, ring.fifo_rd_ptr - start);
        put(cb_pages_available_at_front(1, 1), cb_pages_available_at_front(1, 2));
        put(cb_pages_reservable_at_back(1, 2), cb_pages_reservable_at_back(1, 3));"""
    expected = [48, 3, 1, 96, 48, 1, 0, 1, 0]
    assert results(device, body, 9, cbs=[cb(1, 3, page_size=48)]) == expected


def test_buffer_objects_on_the_compute_processors(device):
    values, cores = np.zeros((1, 8), np.uint32), grid(1)
    pass_on = """
        CircularBuffer in(0), out(1);
        static_assert(CircularBuffer(0).get_tile_size() == 2048);
        ASSERT(get_local_cb_interface(0).fifo_page_size == 2048 / 16);
        in.wait_front(1);
        const uint32_t word = in.read_tile_value(0, 3);
        in.pop_front(1); out.reserve_back(1);
        PACK(*P(out.get_write_ptr() << 4) = word + 1);
        out.push_back(1);"""
    result = run(
        [tensor(device, values)],
        reader(
            "cb_reserve_back(0, 1); P(get_write_ptr(0))[3] = 41; cb_push_back(0, 1);", before=SHORT
        ),
        compute(pass_on, cores, includes=OBJECTS[:2], before=SHORT),
        writer("""cb_wait_front(1, 1); noc_async_write_page(0, t0, get_read_ptr(1), 4);
                  noc_async_write_barrier();"""),
        cbs=[cb(0), cb(1)],
    )
    assert result[0, 0] == 42


# `n` is 6, and unknown to the optimiser.
STANDARD = {
    "std::min(n, 4UL) + std::max({1U, n, 3U}) * 10 + std::clamp(n, 7U, 9U) * 100": 764,
    "[&] { std::array a = {n, 2U, 9U}; std::sort(a.begin(), a.end()); auto [p, q, r] = a;"
    "      return p * 100 + q * 10 + r; }()": 269,
    "[&] { int a[4]; std::iota(a, a + 4, n); std::reverse(std::begin(a), std::end(a));"
    "      return std::accumulate(a, a + 3, 0) * 10 + (std::find(a, a + 4, 7) - a); }()": 242,
    "[&] { int a, b; std::tie(a, std::ignore, b) = std::make_tuple(n, 0, 2); std::swap(a, b);"
    "      auto [c, d] = std::tuple{a, b}; return std::apply([](int p, int q) {"
    "        return p * 10 + q; }, std::make_tuple(c, d)); }()": 26,
    "[&] { struct { uint32_t a, b; } s = {n, 2}; const auto& [a, b] = s; return a * b; }()": 12,
    "[&] { std::optional<int> o; const int a = o.value_or(1); o = n; return a + *o; }()": 7,
    '[&] { char a[5] = "abcd"; memmove(a + 1, a, n - 3); return memcmp(a, "aabc", 5); }()': 0,
    "std::gcd(n, 21) + std::lcm(n, 4) * 10": 123,
    "std::popcount(n) + 10 * std::countr_zero(n) + 100 * std::bit_width(n)": 312,
    "std::numeric_limits<int16_t>::min() + std::numeric_limits<uint8_t>::max()": 2**32 - 32513,
    "std::floor(-0.5F * n - 0.5F) * -10 + std::sqrt(n + 3.0F)": 43,
    "align(n, 5) + align_power_of_2(n, 4) * 100 + align(n, 3) * 1000": 6810,
    "fp32_to_bf16(257.0F + n - 6) + (fp32_to_bf16(259.0F) << 16)": 0x43824380,
    "bfloat16_greater(0x8000 + n, 0x8007) + 2 * bfloat16_greater(0, 0x8000)": 3,
}


@pytest.mark.usefixtures("older_metalium")
def test_standard_headers(device):
    headers = "algorithm array bit cmath limits numeric optional string.h tuple api/numeric/int32.h"
    body = "const uint32_t n = get_arg_val<uint32_t>(0);"
    body += "".join(f"\nput({each});" for each in STANDARD)
    found = results(device, body, len(STANDARD), includes=headers.split(), args=[6])
    assert dict(zip(STANDARD, found, strict=True)) == STANDARD
