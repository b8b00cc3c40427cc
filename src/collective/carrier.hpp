#pragma once

// What moves the bytes, once the ranks have agreed to.

#include <reprise/interop.hpp>

#include <memory>
#include <span>

#include "collective/channel.hpp"

namespace reprise::collective {

/// One parcel of an exchange.
struct Leg {
  void* pointer = nullptr;
  ElementType type;
  u64 count = 0;
  u32 rank = 0;
};

class Carrier {
 public:
  virtual ~Carrier() = default;

  /// Buffers overlap only as the same bytes of an `all_reduce`, or as a rank's own part of an `all_gather`. For a
  /// `broadcast` both are the buffer.
  virtual void run(const Intent& intent, const void* from, void* to, CudaStream stream) = 0;
  virtual void exchange(std::span<const Leg> sends, std::span<const Leg> receives, CudaStream stream) = 0;
};

/// It takes host memory, and has finished when it returns.
std::unique_ptr<Carrier> mpi_carrier(const Channel& channel);

}  // namespace reprise::collective
