#include "graph/run/lent_arrays.hpp"

#include <reprise/interop.hpp>

namespace reprise::graph {

std::vector<PlacedArray> lend_or_place(const Run& run, const std::vector<ArrayRequest>& requests) {
  const Device device = run.stream().device();
  const MemoryLimits& limits = run.options().limits;
  const bool is_limited =
      limits.budget_bytes != 0 || limits.max_buffer_bytes != 0 || device.options().memory_limit_bytes != 0;
  // A remote CPU has no pointers.
  if (is_limited || device.info().kind != DeviceKind::cpu || !native_device(device)) return run.place(requests);
  std::vector<PlacedArray> lent(requests.size());
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (const std::optional<HostArray> array = requests[index].make()) {
      lent[index].count = array->size();
      lent[index].parts = {wrap(device, array->type, array->bytes.data(), array->size(), array->owner)};
    }
  }
  return lent;
}

}  // namespace reprise::graph
