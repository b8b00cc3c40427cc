#pragma once

#include <reprise/collective.hpp>

#include <atomic>
#include <mutex>

#include "collective/carrier.hpp"

namespace reprise::detail {

/// What lies behind a `Communicator`.
class CommunicatorState {
 public:
  CommunicatorState(MPI_Comm original, const CommunicatorOptions& options);
  CommunicatorState(const CommunicatorState&) = delete;
  CommunicatorState& operator=(const CommunicatorState&) = delete;
  // The other ranks must hear of it before NCCL waits for them.
  ~CommunicatorState() { channel.leave(); }

  /// Guards the channel and the carriers.
  std::mutex mutex;
  collective::Channel channel;
  const u32 local_rank;
  const Device device;
  const std::unique_ptr<collective::Carrier> mpi;
  /// Null if MPI carries everything.
  const std::unique_ptr<collective::Carrier> nccl;
  /// Whether data that needs no staging is queued before the verdict on it is in. That costs a second agreement, and
  /// gains only with a carrier that does not wait for the data anyway.
  bool sends_before_verdicts = nccl != nullptr;
  std::atomic<u64> bytes_sent = 0;
  std::atomic<u64> bytes_received = 0;
};

}  // namespace reprise::detail
