// Tensors, their pages and their shards as endpoints of the NoC.
#pragma once

#include "api/dataflow/noc.h"

template <typename Accessor>
struct PageView {
  const Accessor& accessor;

  explicit PageView(const Accessor& accessor) : accessor(accessor) {}
  ALWI uint64_t get_noc_addr(uint32_t page, uint32_t offset, uint8_t noc) const {
    return accessor.get_noc_addr(page, offset, noc);
  }
};

template <typename Accessor>
struct ShardView {
  const Accessor& accessor;

  explicit ShardView(const Accessor& accessor) : accessor(accessor) {}
  ALWI uint64_t get_noc_addr(uint32_t shard, uint32_t offset, uint8_t noc) const {
    return accessor.get_shard_noc_addr(shard, offset, noc);
  }
  ALWI bool is_local_shard(uint32_t shard, uint8_t noc) const {
    return accessor.is_local_shard(shard, noc);
  }
};

namespace tw {

struct InPage {
  uint32_t page_id = 0;
  uint32_t offset_bytes = 0;

  ALWI uint64_t in(const auto& pages) const {
    return pages.get_noc_addr(page_id, offset_bytes, noc_index);
  }
};

struct InShard {
  uint32_t shard_id = 0;
  uint32_t offset_bytes = 0;

  ALWI uint64_t in(const auto& shards) const { return InPage{shard_id, offset_bytes}.in(shards); }
};

} // namespace tw

template <typename DSpec>
struct noc_traits_t<TensorAccessor<DSpec>> : tw::RemoteTraits<tw::InPage> {};
template <typename Accessor>
struct noc_traits_t<PageView<Accessor>> : tw::RemoteTraits<tw::InPage> {};
template <typename Accessor>
struct noc_traits_t<ShardView<Accessor>> : tw::RemoteTraits<tw::InShard> {};
template <>
struct noc_traits_t<AbstractTensorAccessorWrapper> : tw::RemoteTraits<tw::InPage> {};
template <>
struct noc_traits_t<tensor_accessor::Page> : tw::RemoteTraits<tw::Offset> {};

namespace experimental {
using ::PageView, ::ShardView;
} // namespace experimental
