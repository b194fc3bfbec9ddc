#include "ttl/emit/Helpers.h"

#include "support/Text.h"
#include "ttl/transforms/PlacePrints.h"

#include <llvm/ADT/StringExtras.h>

namespace tw::ttl {
namespace {

using llvm::StringRef;

struct Helper {
  StringRef names;
  StringRef needs; ///< Names of earlier helpers.
  StringRef text;
};

// Those without text are written for each operation.
constexpr Helper kHelpers[] = {
    {"floor_div", "", R"(// Rounds down, as Python's // does.
template <typename A, typename B>
FORCE_INLINE auto floor_div(A a, B b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
})"},
    {"l1", "", R"(template <typename T = uint32_t>
FORCE_INLINE volatile tt_l1_ptr T* l1(uint32_t address) {
    return reinterpret_cast<volatile tt_l1_ptr T*>(address);
})"},
    {"load8 load16 load32", "l1",
     R"(FORCE_INLINE int32_t load8(uint32_t address) { return *l1<uint8_t>(address); }
FORCE_INLINE int32_t load16(uint32_t address) { return *l1<uint16_t>(address); }
FORCE_INLINE int32_t load32(uint32_t address) { return *l1(address); })"},
    {"store8 store16 store32", "l1",
     R"(FORCE_INLINE void store8(uint32_t address, int32_t bits) { *l1<uint8_t>(address) = bits; }
FORCE_INLINE void store16(uint32_t address, int32_t bits) { *l1<uint16_t>(address) = bits; }
FORCE_INLINE void store32(uint32_t address, int32_t bits) { *l1(address) = bits; })"},
    {"read_row", "", R"(template <typename Tensor>
FORCE_INLINE void read_row(const Tensor& tensor, uint32_t row, uint32_t offset, uint32_t address, uint32_t bytes) {
    noc_async_read(tensor.get_noc_addr(row, offset), address, bytes);
})"},
    {"write_row", "", R"(template <typename Tensor>
FORCE_INLINE void write_row(const Tensor& tensor, uint32_t row, uint32_t offset, uint32_t address, uint32_t bytes) {
    noc_async_write(address, tensor.get_noc_addr(row, offset), bytes);
})"},
    {"node_address", "",
     R"(// Logical coordinates are dense; those in a NoC address need not be.
FORCE_INLINE uint64_t node_address(uint32_t x, uint32_t y, uint32_t address) {
    return get_noc_addr(worker_logical_col_to_virtual_col[x], worker_logical_row_to_virtual_row[y], address);
})"},
    {"copy_local", "node_address",
     R"(FORCE_INLINE void copy_local(uint32_t from, uint32_t to, uint32_t bytes) {
    noc_async_read(node_address(get_absolute_logical_x(), get_absolute_logical_y(), from), to, bytes);
    noc_async_read_barrier();
})"},
    {"range_address", "",
     R"(// A multicast's rectangle runs in the direction of flow, which NoC 1 reverses.
FORCE_INLINE uint64_t range_address(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1, uint32_t address) {
    const auto* columns = worker_logical_col_to_virtual_col;
    const auto* rows = worker_logical_row_to_virtual_row;
    return noc_index == 0 ? get_noc_multicast_addr(columns[x0], rows[y0], columns[x1], rows[y1], address)
                          : get_noc_multicast_addr(columns[x1], rows[y1], columns[x0], rows[y0], address);
})"},
    {"finish_signals", "", R"(FORCE_INLINE void finish_signals() {
    noc_async_write_barrier();
    noc_async_atomic_barrier();
})"},
    {"scratch_word", "", ""},

    {"table_entry", "scratch_word",
     R"(FORCE_INLINE int32_t table_entry(uint32_t word) { return *reinterpret_cast<const tt_l1_ptr int32_t*>(scratch_word(word)); })"},
    {"semaphore_wait_eq semaphore_wait_ge semaphore_set", "l1",
     R"(FORCE_INLINE void semaphore_wait_eq(uint32_t id, uint32_t value) { noc_semaphore_wait(l1(get_semaphore(id)), value); }
FORCE_INLINE void semaphore_wait_ge(uint32_t id, uint32_t value) { noc_semaphore_wait_min(l1(get_semaphore(id)), value); }
FORCE_INLINE void semaphore_set(uint32_t id, uint32_t value) { noc_semaphore_set(l1(get_semaphore(id)), value); })"},
    {"semaphore_inc_remote", "node_address",
     R"(FORCE_INLINE void semaphore_inc_remote(uint32_t id, uint32_t value, uint32_t x, uint32_t y) {
    noc_semaphore_inc(node_address(x, y, get_semaphore(id)), value);
})"},
    {"semaphore_set_remote", "l1 node_address range_address scratch_word",
     R"(FORCE_INLINE void semaphore_set_remote(uint32_t id, uint32_t value, uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1) {
    const uint32_t word = scratch_word(4 * noc_index);
    const uint32_t count = (x1 - x0 + 1) * (y1 - y0 + 1);
    const uint32_t x = get_absolute_logical_x();
    const uint32_t y = get_absolute_logical_y();
    *l1(word) = value;
    if (count == 1) {
        noc_semaphore_set_remote(word, node_address(x0, y0, get_semaphore(id)));
    } else if (x0 <= x && x <= x1 && y0 <= y && y <= y1) {
        noc_semaphore_set_multicast_loopback_src(word, range_address(x0, y0, x1, y1, get_semaphore(id)), count);
    } else {
        noc_semaphore_set_multicast(word, range_address(x0, y0, x1, y1, get_semaphore(id)), count);
    }
    noc_async_writes_flushed();
})"},
    {"Pipe PipeCounters pipes pipe_counters pipe_at counters_of pipe_depth word_of_one",
     "scratch_word", ""},
    {"mailbox arrivals_address", "pipes scratch_word",
     R"(// The word, on the pipe's source, in which the node (x, y) posts its n-th receive.
FORCE_INLINE uint32_t mailbox(const Pipe& pipe, uint32_t x, uint32_t y, uint32_t n) {
    const uint32_t rank = (y - pipe.y0) * (pipe.x1 - pipe.x0 + 1) + x - pipe.x0;
    return scratch_word(4 * (pipe.mailbox + rank * pipe_depth + n % pipe_depth));
}

// Semaphores beyond the hardware's 16 lie in scratch memory.
FORCE_INLINE uint32_t arrivals_address(uint32_t semaphore) {
    return semaphore < 16 ? get_semaphore(semaphore) : scratch_word(8 + 4 * (semaphore - 16));
})"},
    {"pipe_post pipe_wait pipe_ready", "l1 node_address mailbox",
     R"(// A post is one word: the semaphore, the block's address, and a count of 1 in the lowest bits.
FORCE_INLINE void pipe_post(uint32_t id, uint32_t address, uint32_t semaphore) {
    const Pipe& pipe = pipe_at(id);
    PipeCounters& counters = counters_of(id);
    const uint32_t turn = counters.posts++;
    const bool kept = turn < counters.sends_kept;
    noc_semaphore_set(l1(arrivals_address(semaphore)), kept);
    if (kept) {
        ASSERT(address == counters.kept_block);
        return;
    }
    const uint32_t word = mailbox(pipe, get_absolute_logical_x(), get_absolute_logical_y(), turn);
    noc_semaphore_inc(node_address(pipe.x, pipe.y, word), semaphore << 21 | address | 1);
}

FORCE_INLINE void pipe_wait(uint32_t semaphore) { noc_semaphore_wait_min(l1(arrivals_address(semaphore)), 1); }

FORCE_INLINE bool pipe_ready(uint32_t semaphore) {
    invalidate_l1_cache();
    return *l1(arrivals_address(semaphore)) != 0;
})"},

    {"pipe_send for_each_receiver", "l1 node_address range_address mailbox",
     R"(template <typename Visit>
FORCE_INLINE void for_each_receiver(const Pipe& pipe, uint32_t turn, bool keeps, Visit visit) {
    for (uint32_t y = pipe.y0; y <= pipe.y1; ++y) {
        for (uint32_t x = pipe.x0; x <= pipe.x1; ++x) {
            if (!keeps || x != pipe.x || y != pipe.y) {
                visit(x, y, l1(mailbox(pipe, x, y, turn)));
            }
        }
    }
}

// Waits for every receiver's post, writes the block, and only then signals. One multicast serves
// receivers whose posts are alike; others get a write each.
FORCE_INLINE void pipe_send(uint32_t id, uint32_t source, uint32_t bytes, bool in_place = false) {
    const Pipe pipe = pipe_at(id);
    PipeCounters& counters = counters_of(id);
    const uint32_t turn = counters.sends++;
    const bool keeps = in_place && counters.posts <= turn;
    if (keeps) {
        counters.sends_kept = turn + 1;
        counters.kept_block = source;
    }
    constexpr uint32_t address_bits = 0x1FFFF0;
    uint32_t count = 0;
    uint32_t common = 0;
    bool alike = true;
    bool loopback = false;
    for_each_receiver(pipe, turn, keeps, [&](uint32_t x, uint32_t y, auto* word) __attribute__((always_inline)) {
        noc_semaphore_wait_min(word, 1);
        const uint32_t post = *word;
        ASSERT((post & 15) == 1);
        alike = (count++ == 0 || post == common) && alike;
        common = post;
        loopback = loopback || (x == pipe.x && y == pipe.y);
    });

    if (alike && count > 1) {
        const uint64_t blocks = range_address(pipe.x0, pipe.y0, pipe.x1, pipe.y1, common & address_bits);
        if (loopback) {
            noc_async_write_multicast_loopback_src(source, blocks, bytes, count);
        } else {
            noc_async_write_multicast(source, blocks, bytes, count);
        }
        for_each_receiver(pipe, turn, keeps, [](uint32_t, uint32_t, auto* word) __attribute__((always_inline)) { *word = 0; });
        noc_async_write_barrier();
        const uint64_t arrivals = range_address(pipe.x0, pipe.y0, pipe.x1, pipe.y1, arrivals_address(common >> 21));
        if (loopback) {
            noc_semaphore_set_multicast_loopback_src(scratch_word(word_of_one), arrivals, count);
        } else {
            noc_semaphore_set_multicast(scratch_word(word_of_one), arrivals, count);
        }
        return;
    }
    for_each_receiver(pipe, turn, keeps, [&](uint32_t x, uint32_t y, auto* word) __attribute__((always_inline)) {
        noc_async_write(source, node_address(x, y, *word & address_bits), bytes);
    });
    noc_async_write_barrier();
    for_each_receiver(pipe, turn, keeps, [](uint32_t x, uint32_t y, auto* word) __attribute__((always_inline)) {
        const uint32_t semaphore = *word >> 21;
        *word = 0;
        noc_semaphore_inc(node_address(x, y, arrivals_address(semaphore)), 1);
    });
})"},
    {"printing", "", R"(#include "api/debug/dprint_pages.h"

// Tilewright's dprint.h defines these so that a print takes no cycles. This is what they are on a chip.
#ifndef TW_PRINTING
#ifdef DEBUG_PRINT_ENABLED
#define TW_PRINTING(...) if constexpr (true)
#else
#define TW_PRINTING(...) if constexpr (false)
#endif
#define TW_PRINT_FETCH(source, address, bytes) (noc_async_read(source, address, bytes), noc_async_read_barrier())
#endif)"},
    {"unpack_thread math_thread pack_thread", "",
     "constexpr uint32_t unpack_thread = 0, math_thread = 1, pack_thread = 2;"},
    {"print_buffer", "printing",
     "FORCE_INLINE void print_buffer(uint32_t cb) { print_cb_details(cb); }"},
    {"print_buffer_on", "printing pack_thread",
     R"(FORCE_INLINE void print_buffer_on(uint32_t cb, uint32_t reader, uint32_t speaker) {
    TW_PRINTING(reader, speaker) {
#if COMPILE_FOR_TRISC != 1
        if (COMPILE_FOR_TRISC == reader) {
            print_cb_details(cb);
        }
#endif
    }
})"},
    {"print_tile", "printing", R"(template <typename... Side>
inline void print_tile(uint32_t cb, int32_t tile, Side... side) {
    DPRINT("======\n");
    for (uint8_t row = 0; row < 32; ++row) {
        const SliceRange range = {row, uint8_t(row + 1), 1, 0, 32, 1};
        DPRINT("{} : {}\n", row, TileSlice<128>(cb, tile, range, side..., false, true));
    }
    DPRINT("++++++\n");
})"},
    {"print_tiles_on", "print_tile pack_thread",
     R"(FORCE_INLINE void print_tiles_on(uint32_t cb, uint32_t count, uint32_t reader, uint32_t speaker) {
    TW_PRINTING(reader, speaker) {
        for (uint32_t tile = 0; COMPILE_FOR_TRISC == reader && tile < count; ++tile) {
            print_tile(cb, tile);
        }
    }
})"},
    {"print_tiles_at", "print_tile",
     R"(FORCE_INLINE void print_tiles_at(uint32_t cb, uint32_t address, uint32_t count, int32_t bytes, bool pointer) {
    TW_PRINTING() {
        const int32_t offset = address - (pointer == TSLICE_WR_PTR ? get_write_ptr(cb) : get_read_ptr(cb));
        for (uint32_t tile = 0; tile < count; ++tile) {
            print_tile(cb, offset / bytes + tile, TSLICE_INPUT_CB, pointer);
        }
    }
})"},
    {"print_elements", "printing l1", R"(// Block floats are shown as their bytes.
inline void print_elements(uint32_t address, uint32_t bytes, DataFormat format) {
    for (const uint32_t end = address + bytes; address < end;) {
        switch (format) {
            case DataFormat::Float32: DPRINT("{} ", *l1<float>(address)); address += 4; break;
            case DataFormat::Int32: DPRINT("{} ", *l1<int32_t>(address)); address += 4; break;
            case DataFormat::UInt32: DPRINT("{} ", *l1<uint32_t>(address)); address += 4; break;
            case DataFormat::Float16_b: DPRINT("{} ", bf16_t(*l1<uint16_t>(address))); address += 2; break;
            case DataFormat::UInt16: DPRINT("{} ", *l1<uint16_t>(address)); address += 2; break;
            default: DPRINT("{} ", *l1<uint8_t>(address)); address += 1;
        }
    }
})"},
    {"print_pages", "print_elements",
     R"(FORCE_INLINE void print_pages(uint32_t address, uint32_t count, uint32_t bytes, DataFormat format) {
    TW_PRINTING() {
        for (uint32_t page = 0; page < count; ++page) {
            DPRINT("{}: ", page);
            print_elements(address + page * bytes, bytes, format);
            DPRINT("\n");
        }
    }
})"},
    {"print_tensor", "print_elements scratch_word", R"(template <typename Tensor>
FORCE_INLINE void print_tensor(const Tensor& tensor, uint32_t count, uint32_t bytes, DataFormat format, uint32_t word) {
    TW_PRINTING() {
        const uint32_t window = (scratch_word(word) + 63) / 64 * 64 + 64 * noc_index;
        for (uint32_t page = 0; page < count; ++page) {
            DPRINT("{}: ", page);
            for (uint32_t offset = 0; offset < bytes; offset += 64) {
                const uint32_t part = bytes - offset < 64 ? bytes - offset : 64;
                TW_PRINT_FETCH(tensor.get_noc_addr(page, offset), window, part);
                print_elements(window, part, format);
            }
            DPRINT("\n");
        }
    }
})"},
    {"print_dst", "printing", R"(#include "api/debug/dprint_tensix.h"

template <typename Text>
FORCE_INLINE void print_dst(uint32_t first, uint32_t count, Text producer) {
    TW_PRINTING() {
        for (uint32_t slot = first; slot < first + count; ++slot) {
            DPRINT_MATH("DST[{}] ({}):\n", slot, producer);
            dprint_tensix_dest_reg(slot);
        }
    }
})"},
};
static_assert(kPrintWindowBytes == 64, "print_tensor has this number");
static_assert(kStagingWords == 8 && kSignalWords == 4 && kSemaphoresPerCore == 16,
              "mailbox and arrivals_address have these numbers");

constexpr const char* kPipeTypes = R"(struct Pipe {
    uint8_t x, y;            // The source.
    uint8_t x0, y0, x1, y1;  // The first and the last destination.
    uint16_t mailbox;        // In steps of 16 bytes.
};

struct PipeCounters {
    uint32_t posts, sends;
    // A source that sends a block and only then receives into it has its data already.
    uint32_t sends_kept, kept_block;
};

)";
static_assert(kCounterWords == 4, "PipeCounters has as many");

std::string pipeTable(const PipeGraph& graph) {
  std::string text = concat(kPipeTypes, "constexpr uint32_t pipe_depth = ", graph.depth,
                            ";\nconstexpr uint32_t word_of_one = ", graph.scratchWords, ";\n");
  std::string pipes = "pipes";
  std::string counters = "pipe_counters";
  if (graph.isLocal()) {
    text += "constexpr Pipe pipes[] = {\n";
    for (const PipeSpec& pipe : graph.pipes)
      text += concat(
          "    {", joined(pipe.source, ", "), ", ", joined(pipe.destinations.first, ", "), ", ",
          joined(pipe.destinations.last, ", "), ", ", pipe.mailbox / kSignalWords, "},\n");
    text += concat("};\nstatic PipeCounters pipe_counters[", graph.pipes.size(), "];\n");
  } else {
    pipes = concat("reinterpret_cast<const Pipe*>(scratch_word(", graph.scratchWords + kSignalWords,
                   "))");
    counters = concat("reinterpret_cast<PipeCounters*>(scratch_word(", graph.firstCounter, " + ",
                      kCounterWords * graph.pipes.size(), " * noc_index))");
  }
  return concat(text, "\nFORCE_INLINE const Pipe& pipe_at(uint32_t id) { return ", pipes,
                "[id]; }\nFORCE_INLINE PipeCounters& counters_of(uint32_t id) { return ", counters,
                "[id]; }");
}

bool defines(const Helper& helper, StringRef name) {
  return llvm::is_contained(llvm::split(helper.names, ' '), name);
}

} // namespace

std::string helperText(const std::set<std::string>& called, const PipeGraph& graph,
                       size_t scratchArgument) {
  std::vector<StringRef> wanted(called.begin(), called.end());
  std::vector<std::string> texts;
  for (const Helper& helper : llvm::reverse(kHelpers)) {
    if (llvm::none_of(wanted, [&](StringRef name) { return defines(helper, name); }))
      continue;
    llvm::append_range(wanted, llvm::split(helper.needs, ' '));
    if (defines(helper, "scratch_word"))
      texts.push_back(concat("FORCE_INLINE uint32_t scratch_word(uint32_t index) { return "
                             "get_common_arg_val<uint32_t>(",
                             scratchArgument, ") + 4 * index; }"));
    else
      texts.push_back(helper.text.empty() ? pipeTable(graph) : helper.text.str());
  }
  return joined(llvm::reverse(texts), "\n\n");
}

bool isHelperName(StringRef name) {
  return llvm::any_of(kHelpers, [&](const Helper& helper) { return defines(helper, name); });
}

} // namespace tw::ttl
