#pragma once

#include <reprise/stream.hpp>

#include "collective/carrier.hpp"

namespace reprise::collective {

/// It takes the card's memory, and only queues its work. All ranks call this together. Throws `unsupported` on all of
/// them, with the reason, unless each has an NVIDIA card of its own and can load NCCL.
std::unique_ptr<Carrier> nccl_carrier(Channel& channel, const Device& device);

/// NCCL cannot combine bits or 16-bit integers, and its least and greatest of floats need not keep a NaN.
bool nccl_can_run(const Intent& intent);

}  // namespace reprise::collective
