#pragma once

// Many processes, under `mpirun` or Slurm. Link `reprise::collective`.

#include <reprise/lang/group.hpp>
#include <reprise/stream.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)

namespace reprise {

/// What carries the bytes between ranks.
enum class Transport : u8 { mpi, nccl };

/// Every rank passes the same `transport`.
struct CommunicatorOptions {
  /// As for `Device::open`. Where that leaves a choice, as `cuda` does, the ranks of a machine take its cards in turn.
  std::string device = {};
  DeviceOptions device_options = {};
  /// By default NCCL, if every rank has an NVIDIA card of its own and the library loads.
  std::optional<Transport> transport = {};
};

/// A buffer, and the rank that it goes to or comes from.
struct Parcel {
  AnyBuffer buffer;
  u32 rank = 0;
};

/// The bytes that this rank's calls have had to move, if each took the shortest way.
struct Traffic {
  u64 bytes_sent = 0;
  u64 bytes_received = 0;
};

/// A handle to this process's place among several. The ranks make the same calls in the same order.
///
/// Each call is a command of `stream`, which is any stream of `device()`, and cannot be recorded. It waits for the
/// verdict on its inputs and for the other ranks' calls. If any rank's input is marked, it returns with every rank's
/// output marked with that cause and rank. If any rank's call is wrong, or differs from another's in kind, type or
/// size, it throws on every rank. Waiting for a rank that has dropped its communicator is `invalid_state`.
class Communicator {
 public:
  /// All the ranks of the job. Starts MPI unless the program has, and then ends it when the process exits with 0.
  /// What any rank's `Device::open` throws is thrown on all.
  explicit Communicator(const CommunicatorOptions& options = {});
  /// The ranks of an `MPI_Comm`. It is duplicated, so the caller may go on using it, or free it.
  template <class MpiComm>
    requires std::is_pointer_v<MpiComm> || std::is_same_v<MpiComm, int>
  explicit Communicator(MpiComm communicator, const CommunicatorOptions& options = {})
      : state_(open(std::as_bytes(std::span(&communicator, 1)), options)) {}
  // A move copies, so no handle is ever empty.
  Communicator(const Communicator&) = default;
  Communicator& operator=(const Communicator&) = default;

  /// This process's number, from 0 to `size() - 1`.
  [[nodiscard]] u32 rank() const noexcept;
  /// The number of ranks.
  [[nodiscard]] u32 size() const noexcept;
  /// Among the ranks on this machine.
  [[nodiscard]] u32 local_rank() const noexcept;
  /// This rank's device.
  [[nodiscard]] const Device& device() const noexcept;
  /// The one in use.
  [[nodiscard]] Transport transport() const noexcept;
  /// Since the communicator was made.
  [[nodiscard]] Traffic traffic() const noexcept;

  // In all of these, `from` and `to` have one type and may overlap.

  /// Each element of `to` combines that element of every rank's `from`, which has numbers or `Vec`s of them.
  void all_reduce(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to,
                  Combine combine = Combine::add) const;
  /// `all_reduce`, of which `to` gets only part `rank()` of `size()` equal parts.
  void reduce_scatter(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to,
                      Combine combine = Combine::add) const;
  /// `to` gets every rank's `from`, in the order of the ranks.
  void all_gather(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to) const;
  /// Both have `size()` equal parts. Part `r` of `to` gets part `rank()` of rank `r`'s `from`.
  void all_to_all(const Stream& stream, const AnyBuffer& from, const AnyBuffer& to) const;
  /// Every other rank's `buffer` gets that of `root`.
  void broadcast(const Stream& stream, const AnyBuffer& buffer, u32 root) const;

  /// Sends and receives all at once. Each rank that is named makes one call that mirrors this one, with the parcels
  /// between the two in the same order. Other ranks take no part.
  void exchange(const Stream& stream, const std::vector<Parcel>& sends, const std::vector<Parcel>& receives) const;
  /// These two are an `exchange` of one parcel. Each waits for the other, so ranks in a ring must use `exchange`.
  void send(const Stream& stream, const AnyBuffer& buffer, u32 to_rank) const;
  void receive(const Stream& stream, const AnyBuffer& buffer, u32 from_rank) const;

 private:
  friend struct detail::Handles;
  static std::shared_ptr<detail::CommunicatorState> open(std::span<const std::byte> mpi_comm,
                                                         const CommunicatorOptions& options);

  std::shared_ptr<detail::CommunicatorState> state_;
};

}  // namespace reprise

#pragma GCC visibility pop
