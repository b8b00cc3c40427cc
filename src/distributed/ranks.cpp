#include "distributed/ranks.hpp"

#include <algorithm>
#include <numeric>

#include "base/handles.hpp"
#include "collective/communicator_state.hpp"

namespace reprise::distributed {
namespace {

using collective::check_mpi;
constexpr int kTag = collective::Channel::kDataTag;
constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;

/// MPI counts in `int`, and takes scratch memory as large as what it adds up.
template <class T, class Use>
void in_pieces(std::span<T> values, Use use) {
  constexpr std::size_t kMost = kPieceBytes / sizeof(T);
  for (std::size_t first = 0; first < values.size(); first += kMost) {
    check_mpi(use(values.data() + first, static_cast<int>(std::min(kMost, values.size() - first))));
  }
}

}  // namespace

Ranks::Ranks(const Communicator& communicator)
    : communicator_(communicator), channel_(detail::Handles::state(communicator_)->channel) {}

void Ranks::meet() const {
  together([] {});
}

void Ranks::add_up(std::span<u32> values) const {
  meet();
  in_pieces(values, [&](u32* at, int count) {
    return MPI_Allreduce(MPI_IN_PLACE, at, count, MPI_UINT32_T, MPI_SUM, channel_.mpi());
  });
}

void Ranks::add_up(std::span<f64> values) const {
  meet();
  in_pieces(values, [&](f64* at, int count) {
    return MPI_Allreduce(MPI_IN_PLACE, at, count, MPI_DOUBLE, MPI_SUM, channel_.mpi());
  });
}

void Ranks::keep_least(std::span<u32> values) const {
  meet();
  in_pieces(values, [&](u32* at, int count) {
    return MPI_Allreduce(MPI_IN_PLACE, at, count, MPI_UINT32_T, MPI_MIN, channel_.mpi());
  });
}

void Ranks::all_gather_bytes(const void* own, void* all, u64 size_bytes) const {
  meet();
  const int count = collective::mpi_count(size_bytes);
  check_mpi(MPI_Allgather(own, count, MPI_BYTE, all, count, MPI_BYTE, channel_.mpi()));
}

void Ranks::broadcast_bytes(std::span<std::byte> bytes) const {
  meet();
  in_pieces(bytes, [&](std::byte* at, int count) { return MPI_Bcast(at, count, MPI_BYTE, 0, channel_.mpi()); });
}

void Ranks::deliver_bytes(const std::vector<u64>& sizes_bytes,
                          detail::FunctionRef<std::span<const std::byte>(u32)> outbox,
                          detail::FunctionRef<std::span<std::byte>(u32, u64)> make_inbox,
                          detail::FunctionRef<void(u32)> drop_outbox) const {
  struct Label {
    u64 size_bytes;
    /// Of all the boxes that leave the sender.
    u64 all_bytes;
  };
  const u64 all_bytes = std::accumulate(sizes_bytes.begin(), sizes_bytes.end(), u64{0}) - sizes_bytes[rank()];
  std::vector<Label> labels;
  labels.reserve(size());
  for (const u64 size_bytes : sizes_bytes) labels.push_back({size_bytes, all_bytes});
  meet();
  check_mpi(MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, labels.data(), sizeof(Label), MPI_BYTE, channel_.mpi()));
  const u32 at_once = std::ranges::max(labels, {}, &Label::all_bytes).all_bytes <= kPieceBytes ? size() : 1;

  for (u32 first = 1; first < size(); first += at_once) {
    const u32 end = std::min(first + at_once, size());
    const auto ahead = [&](u32 distance) { return (rank() + distance) % size(); };
    std::vector<std::span<std::byte>> inboxes;
    for (u32 distance = first; distance < end; ++distance) {
      inboxes.push_back(make_inbox(ahead(size() - distance), labels[ahead(size() - distance)].size_bytes));
    }
    meet();
    std::vector<MPI_Request> requests;
    for (u32 distance = first; distance < end; ++distance) {
      const auto from = static_cast<int>(ahead(size() - distance));
      const auto to = static_cast<int>(ahead(distance));
      in_pieces(inboxes[distance - first], [&](std::byte* at, int count) {
        return MPI_Irecv(at, count, MPI_BYTE, from, kTag, channel_.mpi(), &requests.emplace_back());
      });
      in_pieces(outbox(to), [&](const std::byte* at, int count) {
        return MPI_Isend(at, count, MPI_BYTE, to, kTag, channel_.mpi(), &requests.emplace_back());
      });
    }
    check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    for (u32 distance = first; distance < end; ++distance) drop_outbox(ahead(distance));
  }
}

}  // namespace reprise::distributed
