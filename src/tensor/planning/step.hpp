#pragma once

// A task as a plan keeps it: ready to issue its commands for any words of the plan's class.

#include <reprise/stream.hpp>

#include <functional>

#include "tensor/kernels/kernel_store.hpp"
#include "tensor/planning/graph.hpp"

namespace reprise::lazy {

/// A plan's arguments while it is issued: buffers and numbers, or a recording's stand-ins for them.
class Issuer {
 public:
  Issuer(const Stream& target, const SizeTape& tape, std::vector<AnyScalar> scalars, std::size_t slots)
      : stream(target), buffers(slots), scalars_(std::move(scalars)), sizes_(tape, scalars_) {}

  [[nodiscard]] Scalar<i64> size(const Size& size) const { return sizes_[size]; }
  [[nodiscard]] const AnyScalar& scalar(u32 position) const { return scalars_[position]; }
  [[nodiscard]] AnyBuffer buffer(const Region& region) const {
    const AnyBuffer& whole = buffers[region.slot];
    return region.is_part ? whole.slice(size(region.first), size(region.count)) : whole;
  }

  const Stream& stream;
  /// By slot.
  std::vector<AnyBuffer> buffers;

 private:
  std::vector<AnyScalar> scalars_;
  SizeTape::Values sizes_;
};

using Step = std::function<void(const Issuer&)>;

/// What turning a task into a step draws on.
struct StepContext {
  const Device& device;
  const Graph& graph;
  const RelativeForm& form;
  /// For each array, the one whose memory it has: itself, or an input that it took over.
  const std::vector<u32>& homes;
  KernelStore& kernels;
  u64& compiles;
};

}  // namespace reprise::lazy
