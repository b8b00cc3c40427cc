#include "distributed/ranks.hpp"

#include <algorithm>

#include "base/handles.hpp"
#include "collective/communicator_state.hpp"

namespace reprise::distributed {
namespace {

using collective::check_mpi;
constexpr int kTag = collective::Channel::kDataTag;

/// MPI counts in `int`, and takes scratch memory as large as what it adds up.
template <class T, class Use>
void in_pieces(std::span<T> values, Use use) {
  constexpr std::size_t kMost = (std::size_t{1} << 22U) / sizeof(T);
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

void Ranks::meet(u32 peer) const {
  const collective::Notice answer = channel_.swap_notices({{peer, {collective::Notice()}}}).at(peer).front();
  if (answer.cause) throw Error(*answer.cause);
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

void Ranks::all_gather_bytes(const void* own, void* all, u64 size_bytes) const {
  meet();
  const int count = collective::mpi_count(size_bytes);
  check_mpi(MPI_Allgather(own, count, MPI_BYTE, all, count, MPI_BYTE, channel_.mpi()));
}

void Ranks::broadcast_bytes(std::span<std::byte> bytes) const {
  meet();
  in_pieces(bytes, [&](std::byte* at, int count) { return MPI_Bcast(at, count, MPI_BYTE, 0, channel_.mpi()); });
}

void Ranks::send_bytes(std::span<const std::byte> bytes, u32 to_rank) const {
  meet(to_rank);
  in_pieces(bytes, [&](const std::byte* at, int count) {
    return MPI_Send(at, count, MPI_BYTE, static_cast<int>(to_rank), kTag, channel_.mpi());
  });
}

void Ranks::receive_bytes(std::span<std::byte> bytes, u32 from_rank) const {
  meet(from_rank);
  in_pieces(bytes, [&](std::byte* at, int count) {
    return MPI_Recv(at, count, MPI_BYTE, static_cast<int>(from_rank), kTag, channel_.mpi(), MPI_STATUS_IGNORE);
  });
}

void Ranks::shift_bytes(std::span<const std::byte> out, u32 to_rank, std::span<std::byte> in, u32 from_rank) const {
  meet();
  std::vector<MPI_Request> requests;
  in_pieces(in, [&](std::byte* at, int count) {
    return MPI_Irecv(at, count, MPI_BYTE, static_cast<int>(from_rank), kTag, channel_.mpi(), &requests.emplace_back());
  });
  in_pieces(out, [&](const std::byte* at, int count) {
    return MPI_Isend(at, count, MPI_BYTE, static_cast<int>(to_rank), kTag, channel_.mpi(), &requests.emplace_back());
  });
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
}

std::vector<u64> Ranks::transposed(const std::vector<u64>& for_each_rank) const {
  std::vector<u64> from_each_rank(size());
  meet();
  check_mpi(
      MPI_Alltoall(for_each_rank.data(), 1, MPI_UINT64_T, from_each_rank.data(), 1, MPI_UINT64_T, channel_.mpi()));
  return from_each_rank;
}

}  // namespace reprise::distributed
