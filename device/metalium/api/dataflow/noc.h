// The NoC as an object. A transfer names two endpoints, and `noc_traits_t` of each says which
// arguments it takes and how they become an address.
#pragma once

#include "api/dataflow/dataflow_api.h"

template <typename Endpoint>
struct noc_traits_t {
  static_assert(false, "this type is not an endpoint of the NoC, or its header is not included");
};

enum class NocOptions : uint8_t {
  DEFAULT = 0,
  TXN_ID = 1,
  POSTED = 2,
  CUSTOM_VC = 4,
  MCAST_INCL_SRC = 8,
  INLINE_L1 = 16,
  INLINE_REG = 32
};

constexpr NocOptions operator|(NocOptions a, NocOptions b) {
  return static_cast<NocOptions>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}
constexpr bool has_flag(NocOptions options, NocOptions flag) { return (options | flag) == options; }

struct NocOptVals {
  uint32_t vc = NOC_UNICAST_WRITE_VC;
  uint32_t trid = 0;
};

namespace tw {
template <typename T>
concept Number = std::is_convertible_v<T, uint32_t>;
} // namespace tw

/// The template arguments of a call are `NocOptions` and the largest size or, in the older
/// spelling, one enumerator for each option. They are told apart by type, so both spellings work.
class Noc {
public:
  enum class AddressType : uint8_t { NOC, LOCAL_L1 };
  // Their values are those of NocOptions.
  enum class TxnIdMode : uint8_t { DISABLED = 0, ENABLED = 1 };
  enum class BarrierMode : uint8_t { FULL = 0, TXN_ID = 1 };
  enum class ResponseMode : uint8_t { NON_POSTED = 0, POSTED = 2 };
  enum class VcSelection : uint8_t { DEFAULT = 0, CUSTOM = 4 };
  enum class McastMode : uint8_t { EXCLUDE_SRC = 0, INCLUDE_SRC = 8 };

  static constexpr uint32_t INVALID_TXN_ID = -1;

  template <auto... Arguments>
  struct Options {
    static constexpr uint32_t bitsOf(auto argument) {
      using Type = decltype(argument);
      if constexpr (std::is_same_v<Type, bool> || std::is_same_v<Type, InlineWriteDst>)
        return 0;
      else if constexpr (std::is_enum_v<Type>)
        return static_cast<uint32_t>(argument);
      else
        return tw::sized(argument);
    }
    static constexpr uint32_t bits = (0 | ... | bitsOf(Arguments));
    static constexpr bool has(NocOptions flag) { return bits & static_cast<uint32_t>(flag); }

    static constexpr bool tagged = has(NocOptions::TXN_ID);
    static constexpr bool posted = has(NocOptions::POSTED);
    static constexpr bool ownChannel = has(NocOptions::CUSTOM_VC);
    static constexpr bool loopback = has(NocOptions::MCAST_INCL_SRC);
    static constexpr bool onePacket = bits & tw::abi::kOnePacket;

    static constexpr uint32_t tag(uint32_t id) { return tagged ? tw::abi::withTransaction(id) : 0; }
    static constexpr uint32_t flags(uint32_t channel) {
      return (bits & tw::abi::kOnePacket) | tw::posted(posted) |
             (ownChannel ? tw::abi::onChannel(channel) : 0);
    }
  };

  template <typename T>
  using From = const typename noc_traits_t<T>::src_args_type&;
  template <typename T>
  using To = const typename noc_traits_t<T>::dst_args_type&;

  constexpr Noc() = default;
  constexpr explicit Noc(uint8_t id) : id(id) {}

  constexpr uint8_t get_noc_id() const { return id; }
  ALWI bool is_local_addr(uint64_t address) const { return tw::isLocal(address); }
  ALWI bool is_local_bank(uint32_t x, uint32_t y) const {
    return tw::isLocal(get_noc_addr(x, y, 0));
  }

  template <auto... How, typename Src, typename Dst>
  ALWI void async_read(const Src& src, const Dst& dst, uint32_t size, From<Src> from, To<Dst> to,
                       const NocOptVals& values = {}) const {
    if constexpr (Options<How...>::tagged)
      noc_async_read_set_trid(values.trid, id);
    tw::read(remoteSource(src, from), localDestination(dst, to), size,
             id | Options<How...>::flags(values.vc));
  }

  template <auto... How, typename Src>
  ALWI void set_async_read_state(const Src& src, uint32_t size, From<Src> from,
                                 const NocOptVals& values = {}) const {
    noc_async_read_one_packet_set_state<Options<How...>::ownChannel>(remoteSource(src, from), size,
                                                                     values.vc, id);
    if constexpr (Options<How...>::tagged)
      noc_async_read_set_trid(values.trid, id);
  }

  /// A single packet has the size that the state was given.
  template <auto... How, typename Src, typename Dst>
  ALWI void async_read_with_state(const Src& src, const Dst& dst, uint32_t size, From<Src> from,
                                  To<Dst> to, const NocOptVals& values = {}) const {
    if constexpr (Options<How...>::onePacket)
      noc_async_read_one_packet_with_state<true, Options<How...>::ownChannel>(
          remoteSource(src, from), localDestination(dst, to), values.vc, id);
    else
      noc_async_read_with_state(remoteSource(src, from), localDestination(dst, to), size, id);
  }

  template <auto... How, typename Src, typename Dst>
  ALWI void async_write(const Src& src, const Dst& dst, uint32_t size, From<Src> from, To<Dst> to,
                        const NocOptVals& values = {}) const {
    tw::host::nocWrite(localSource(src, from), remoteDestination(dst, to), size,
                       id | Options<How...>::flags(values.vc) | Options<How...>::tag(values.trid));
  }

  template <auto... How, typename Dst>
  ALWI void set_async_write_state(const Dst& dst, uint32_t size, To<Dst> to,
                                  const NocOptVals& values = {}) const {
    noc_async_write_one_packet_set_state<Options<How...>::posted>(
        remoteDestination(dst, to), size, id,
        Options<How...>::ownChannel ? values.vc : NOC_UNICAST_WRITE_VC);
  }

  template <auto... How, typename Src, typename Dst>
  ALWI void async_write_with_state(const Src& src, const Dst& dst, uint32_t size, From<Src> from,
                                   To<Dst> to, const NocOptVals& = {}) const {
    if constexpr (Options<How...>::onePacket)
      noc_async_write_one_packet_with_state(localSource(src, from), remoteDestination(dst, to), id);
    else
      noc_async_write_with_state(localSource(src, from), remoteDestination(dst, to), size, id);
  }

  template <auto... How, typename Src, typename Dst>
  ALWI void async_write_multicast(const Src& src, const Dst& dst, uint32_t size, uint32_t num_dests,
                                  From<Src> from,
                                  const typename noc_traits_t<Dst>::dst_args_mcast_type& to,
                                  bool linked = false) const {
    tw::host::nocMulticast(
        localSource(src, from),
        noc_traits_t<Dst>::template dst_addr_mcast<AddressType::NOC>(dst, *this, to), size,
        num_dests, Options<How...>::loopback,
        id | Options<How...>::flags(NOC_MULTICAST_WRITE_VC) | tw::linked(linked));
  }

  template <auto... How, typename Dst>
  ALWI void inline_dw_write(const Dst& dst, uint32_t value, To<Dst> to, uint8_t byte_enables = 0xF,
                            const NocOptVals& values = {}) const {
    tw::host::nocWriteWord(remoteDestination(dst, to), value, byte_enables,
                           id | Options<How...>::flags(values.vc) |
                               Options<How...>::tag(values.trid));
  }

  /// Zeroes local memory by reading this core's zeros into it.
  template <typename Dst>
  ALWI void async_write_zeros(const Dst& dst, uint32_t size, To<Dst> to = {}) const {
    const uint32_t start = localDestination(dst, to);
    for (uint32_t done = 0; done < size; done += MEM_ZEROS_SIZE)
      noc_async_read(get_noc_addr(MEM_ZEROS_BASE), start + done,
                     std::min<uint32_t>(size - done, MEM_ZEROS_SIZE), id);
  }
  ALWI void write_zeros_l1_barrier() const { async_read_barrier(); }

  template <auto... How>
  ALWI void async_read_barrier(const NocOptVals& values = {}) const {
    tw::host::nocReadBarrier(id | Options<How...>::tag(values.trid));
  }
  template <auto... How>
  ALWI void async_write_barrier(const NocOptVals& values = {}) const {
    tw::host::nocWriteBarrier(id | Options<How...>::tag(values.trid));
  }
  template <auto... How>
  ALWI void async_writes_flushed(const NocOptVals& values = {}) const {
    tw::host::nocWritesFlushed(id | tw::posted(Options<How...>::posted) |
                               Options<How...>::tag(values.trid));
  }
  ALWI bool is_read_trid_flushed(uint32_t trid) const {
    return ncrisc_noc_read_with_transaction_id_flushed(id, trid);
  }
  ALWI void async_atomic_barrier() const { noc_async_atomic_barrier(id); }
  ALWI void async_full_barrier() const { noc_async_full_barrier(id); }

  // The older spelling passes the channel and the transaction id as plain numbers.
  template <auto... How, typename Src, typename Dst>
  ALWI void async_read(const Src& src, const Dst& dst, uint32_t size, From<Src> from, To<Dst> to,
                       tw::Number auto vc, uint32_t trid = 0) const {
    async_read<How..., NocOptions::CUSTOM_VC>(src, dst, size, from, to, NocOptVals(vc, trid));
  }
  template <auto... How, typename Src, typename Dst>
  ALWI void async_write(const Src& src, const Dst& dst, uint32_t size, From<Src> from, To<Dst> to,
                        tw::Number auto vc, uint32_t trid = 0) const {
    async_write<How..., NocOptions::CUSTOM_VC>(src, dst, size, from, to, NocOptVals(vc, trid));
  }
  template <auto... How>
  ALWI void async_read_barrier(tw::Number auto trid) const {
    async_read_barrier<How...>(NocOptVals(0, trid));
  }
  template <auto... How>
  ALWI void async_write_barrier(tw::Number auto trid) const {
    async_write_barrier<How...>(NocOptVals(0, trid));
  }
  template <auto... How>
  ALWI void async_writes_flushed(tw::Number auto trid) const {
    async_writes_flushed<How...>(NocOptVals(0, trid));
  }

private:
  template <typename Src>
  ALWI uint64_t remoteSource(const Src& src, From<Src> from) const {
    return noc_traits_t<Src>::template src_addr<AddressType::NOC>(src, *this, from);
  }
  template <typename Src>
  ALWI uint32_t localSource(const Src& src, From<Src> from) const {
    return noc_traits_t<Src>::template src_addr<AddressType::LOCAL_L1>(src, *this, from);
  }
  template <typename Dst>
  ALWI uint64_t remoteDestination(const Dst& dst, To<Dst> to) const {
    return noc_traits_t<Dst>::template dst_addr<AddressType::NOC>(dst, *this, to);
  }
  template <typename Dst>
  ALWI uint32_t localDestination(const Dst& dst, To<Dst> to) const {
    return noc_traits_t<Dst>::template dst_addr<AddressType::LOCAL_L1>(dst, *this, to);
  }

  uint8_t id = noc_index;
};

namespace tw {

struct Offset {
  uint32_t offset_bytes = 0;

  ALWI uint64_t in(const tensor_accessor::Page& page) const {
    return page.noc_addr() + offset_bytes;
  }
};

/// The traits of an endpoint that can be anywhere. `Arguments::in` gives its NoC address.
template <typename Arguments>
struct RemoteTraits {
  using src_args_type = Arguments;
  using dst_args_type = Arguments;

  template <Noc::AddressType Type>
  ALWI static uint64_t src_addr(const auto& endpoint, const Noc&, const Arguments& arguments) {
    const uint64_t address = arguments.in(endpoint);
    if constexpr (Type == Noc::AddressType::LOCAL_L1)
      ASSERT(isLocal(address));
    return address;
  }
  template <Noc::AddressType Type>
  ALWI static uint64_t dst_addr(const auto& endpoint, const Noc& noc, const Arguments& arguments) {
    return src_addr<Type>(endpoint, noc, arguments);
  }
};

/// The traits of memory on this core, which says where it is sent from and where it receives.
/// A multicast goes to the same place on other cores.
struct LocalTraits {
  using src_args_type = Offset;
  using dst_args_type = Offset;
  struct dst_args_mcast_type {
    uint32_t noc_x_start = 0;
    uint32_t noc_y_start = 0;
    uint32_t noc_x_end = 0;
    uint32_t noc_y_end = 0;
    uint32_t offset_bytes = 0;
  };

  template <Noc::AddressType Type>
  ALWI static uint32_t src_addr(const auto& memory, const Noc&, const Offset& at) {
    static_assert(Type == Noc::AddressType::LOCAL_L1, "a read cannot come from local memory");
    return memory.sendsFrom() + at.offset_bytes;
  }
  template <Noc::AddressType Type>
  ALWI static uint32_t dst_addr(const auto& memory, const Noc&, const Offset& at) {
    static_assert(Type == Noc::AddressType::LOCAL_L1, "a write cannot go to local memory");
    return memory.receivesAt() + at.offset_bytes;
  }
  template <Noc::AddressType>
  ALWI static uint64_t dst_addr_mcast(const auto& memory, const Noc&,
                                      const dst_args_mcast_type& to) {
    return get_noc_multicast_addr(to.noc_x_start, to.noc_y_start, to.noc_x_end, to.noc_y_end,
                                  memory.receivesAt() + to.offset_bytes);
  }
};

} // namespace tw

namespace experimental {
using ::Noc, ::noc_traits_t;
} // namespace experimental
