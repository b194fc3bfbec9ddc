// Turns a tensor's page numbers into NoC addresses. A sharded tensor is an array of pages of any
// rank, cut into equal boxes; boxes are numbered in row-major order, as are the pages in each.
#pragma once

#include "api/tensor/tensor_binding_token.h"
#include "internal/dataflow/dataflow_api_addrgen.h"

namespace tensor_accessor {

/// Extents in pages; only the first `rank()` count.
using Shape = std::array<uint32_t, MAX_RANK>;

/// How a tensor is cut and dealt out.
template <typename Args>
struct Distribution {
  static constexpr bool is_interleaved = !Args::is_sharded;
  static constexpr bool is_dram = Args::is_dram;

  Args args;

  ALWI constexpr uint32_t rank() const { return args.get_rank(); }
  ALWI constexpr uint32_t num_banks() const { return args.get_num_banks(); }
  ALWI constexpr Shape tensor_shape() const { return each(&Distribution::extent); }
  ALWI constexpr Shape shard_shape() const { return each(&Distribution::shardExtent); }
  ALWI constexpr Shape shard_grid() const { return each(&Distribution::shardsAlong); }
  ALWI constexpr Shape tensor_strides() const { return strides(tensor_shape()); }
  ALWI constexpr Shape shard_strides() const { return strides(shard_shape()); }
  ALWI constexpr Shape shard_grid_strides() const { return strides(shard_grid()); }
  ALWI constexpr uint32_t tensor_volume() const { return volume(tensor_shape()); }
  ALWI constexpr uint32_t shard_volume() const { return volume(shard_shape()); }
  ALWI constexpr uint32_t num_shards() const { return volume(shard_grid()); }

  ALWI constexpr uint32_t extent(uint32_t axis) const {
    return args.template word<TensorShape>(axis);
  }
  ALWI constexpr uint32_t shardExtent(uint32_t axis) const {
    return args.template word<ShardShape>(axis);
  }
  ALWI constexpr uint32_t shardsAlong(uint32_t axis) const {
    return (extent(axis) + shardExtent(axis) - 1) / shardExtent(axis);
  }

  /// The position of the `index`-th element of a box.
  ALWI constexpr Shape unflatten(uint32_t index, const Shape& box) const {
    Shape position = {};
#pragma unroll
    for (uint32_t axis = rank() - 1; axis > 0; --axis) {
      position[axis] = index % box[axis];
      index /= box[axis];
    }
    position[0] = index;
    return position;
  }

  ALWI constexpr uint32_t flatten(const auto& position, const Shape& box) const {
    uint32_t index = 0;
#pragma unroll
    for (uint32_t axis = 0; axis < rank(); ++axis)
      index = index * box[axis] + position[axis];
    return index;
  }

private:
  ALWI constexpr Shape each(uint32_t (Distribution::*along)(uint32_t) const) const {
    Shape shape = {};
#pragma unroll
    for (uint32_t axis = 0; axis < rank(); ++axis)
      shape[axis] = (this->*along)(axis);
    return shape;
  }

  ALWI constexpr Shape strides(const Shape& box) const {
    Shape result = {};
    uint32_t stride = 1;
#pragma unroll
    for (uint32_t axis = rank(); axis > 0; --axis) {
      result[axis - 1] = stride;
      stride *= box[axis - 1];
    }
    return result;
  }

  ALWI constexpr uint32_t volume(const Shape& box) const { return strides(box)[0] * box[0]; }
};

template <typename T>
concept Position = requires(const T& position) { position[0]; };

class Page {
public:
  Page(uint64_t address, uint32_t id) : address(address), id(id) {}

  uint64_t noc_addr() const { return address; }
  uint32_t page_id() const { return id; }

private:
  uint64_t address;
  uint32_t id;
};

/// The pages that `numberOf` gives for the indices from `index` to `last`; it gives `kPadding` for
/// those to skip. A range is its own iterator.
template <typename Accessor, typename Numbering>
struct PageRange {
  static constexpr uint32_t kPadding = -1;

  const Accessor& tensor;
  Numbering numberOf;
  uint32_t index;
  uint32_t last;

  ALWI PageRange from(uint32_t first) const { return {tensor, numberOf, skip(first), last}; }
  ALWI PageRange begin() const { return from(index); }
  ALWI PageRange end() const { return from(last); }
  ALWI Page operator*() const { return {tensor.get_noc_addr(numberOf(index)), numberOf(index)}; }
  ALWI PageRange& operator+=(uint32_t steps) {
    index = skip(index + steps);
    return *this;
  }
  ALWI PageRange& operator++() { return *this += 1; }
  bool operator==(const PageRange& other) const { return index == other.index; }

  ALWI auto operator->() const {
    struct Held : Page {
      const Page* operator->() const { return this; }
    };
    return Held{**this};
  }

private:
  ALWI uint32_t skip(uint32_t first) const {
    while (first < last && numberOf(first) == kPadding)
      ++first;
    return std::min(first, last);
  }
};

} // namespace tensor_accessor

template <typename DSpecT>
class TensorAccessor {
public:
  using DSpec = DSpecT;
  static constexpr bool is_dram = DSpec::is_dram;

  struct PageMapping {
    size_t bank_id;
    size_t bank_page_offset;
  };

  template <uint32_t First, uint32_t Address>
  ALWI TensorAccessor(tensor_accessor::TensorBindingToken<First, Address> token)
      : TensorAccessor(token.args, token.address()) {}
  ALWI TensorAccessor(const auto& args, uint32_t base)
      : TensorAccessor(args, base, args.get_aligned_page_size()) {}
  ALWI TensorAccessor(const auto& args, uint32_t base, uint32_t page_size)
      : bank_base_address(base), page_size(page_size), spec{args} {}

  constexpr const DSpec& dspec() const { return spec; }
  uint32_t get_bank_base_address() const { return bank_base_address; }
  uint32_t get_aligned_page_size() const { return page_size; }

  ALWI uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
    if constexpr (DSpec::is_interleaved)
      return InterleavedAddrGen<is_dram>{bank_base_address, page_size}.get_noc_addr(page, offset);
    else
      return addressOf(get_bank_and_offset(page), offset);
  }

  ALWI uint64_t get_noc_addr(const tensor_accessor::Position auto& page, uint32_t offset = 0,
                             uint8_t noc = noc_index) const {
    return addressOf(get_bank_and_offset(page), offset);
  }

  ALWI uint64_t get_shard_noc_addr(uint32_t shard, uint32_t offset = 0,
                                   uint8_t noc = noc_index) const {
    return addressOf(startOf(shard), offset);
  }

  ALWI uint64_t get_shard_noc_addr(const tensor_accessor::Position auto& shard, uint32_t offset = 0,
                                   uint8_t noc = noc_index) const {
    return get_shard_noc_addr(spec.flatten(shard, spec.shard_grid()), offset);
  }

  ALWI PageMapping get_bank_and_offset(uint32_t page) const {
    return get_bank_and_offset(spec.unflatten(page, spec.tensor_shape()));
  }

  ALWI PageMapping get_bank_and_offset(const tensor_accessor::Position auto& page) const {
    uint32_t shard = 0;
    uint32_t within = 0;
#pragma unroll
    for (uint32_t axis = 0; axis < spec.rank(); ++axis) {
      const uint32_t size = spec.shardExtent(axis);
      shard = shard * spec.shardsAlong(axis) + page[axis] / size;
      within = within * size + page[axis] % size;
    }
    const PageMapping start = startOf(shard);
    return {start.bank_id, start.bank_page_offset + within};
  }

  ALWI bool is_local_addr(uint64_t address, uint8_t noc = noc_index) const {
    return tw::isLocal(address);
  }
  ALWI bool is_local_bank(uint32_t x, uint32_t y, uint8_t noc = noc_index) const {
    return tw::isLocal(::get_noc_addr(x, y, 0));
  }
  ALWI bool is_local_page(uint32_t page, uint8_t noc = noc_index) const {
    return tw::isLocal(get_noc_addr(page));
  }
  ALWI bool is_local_shard(uint32_t shard, uint8_t noc = noc_index) const {
    return tw::isLocal(get_shard_noc_addr(shard));
  }

  /// An `end` of 0 is the end of a sharded tensor.
  ALWI auto pages(uint32_t first = 0, uint32_t end = 0, uint8_t noc = noc_index) const {
    if constexpr (!DSpec::is_interleaved)
      end = end ? end : spec.tensor_volume();
    return range([](uint32_t page) { return page; }, first, end);
  }

  /// Without the padding of a shard that overhangs the tensor's edge.
  ALWI auto shard_pages(uint32_t shard, uint32_t first = 0, uint32_t end = 0,
                        uint8_t noc = noc_index) const {
    const tensor_accessor::Shape corner = spec.unflatten(shard, spec.shard_grid());
    const auto numberOf = [corner, spec = spec](uint32_t within) -> uint32_t {
      tensor_accessor::Shape page = spec.unflatten(within, spec.shard_shape());
      for (uint32_t axis = 0; axis < spec.rank(); ++axis) {
        page[axis] += corner[axis] * spec.shardExtent(axis);
        if (page[axis] >= spec.extent(axis))
          return -1;
      }
      return spec.flatten(page, spec.tensor_shape());
    };
    return range(numberOf, first, end ? end : spec.shard_volume());
  }

  const uint32_t bank_base_address;
  const uint32_t page_size;

private:
  ALWI auto range(auto numberOf, uint32_t first, uint32_t end) const {
    return tensor_accessor::PageRange<TensorAccessor, decltype(numberOf)>{*this, numberOf, first,
                                                                          end};
  }

  ALWI PageMapping startOf(uint32_t shard) const {
    static_assert(!DSpec::is_interleaved, "an interleaved tensor has no shards");
    const uint32_t banks = spec.num_banks();
    if (spec.args.template word<tensor_accessor::BankCount>() == banks)
      return {shard % banks, shard / banks * spec.shard_volume()};
    const uint32_t run = spec.num_shards() / banks;
    return {shard / run, shard % run * spec.shard_volume()};
  }

  /// A bank is `x << 8 | y`; in DRAM, x is the bank's number.
  ALWI uint64_t addressOf(PageMapping page, uint32_t offset) const {
    const uint16_t bank =
        spec.args.template word<tensor_accessor::Banks>(page.bank_id / 2) >> page.bank_id % 2 * 16;
    const uint32_t address = bank_base_address + page.bank_page_offset * page_size + offset;
    return is_dram ? get_noc_addr_from_bank_id<true>(bank >> 8, address)
                   : ::get_noc_addr(bank >> 8, bank & 0xFF, address);
  }

  DSpec spec;
};

template <typename Args, typename... Words>
TensorAccessor(Args, Words...) -> TensorAccessor<tensor_accessor::Distribution<Args>>;
template <uint32_t First, uint32_t Address>
TensorAccessor(tensor_accessor::TensorBindingToken<First, Address>)
    -> TensorAccessor<tensor_accessor::Distribution<TensorAccessorArgs<First>>>;
