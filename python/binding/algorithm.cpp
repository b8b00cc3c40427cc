#include "binding/algorithm.hpp"

#include <fmt/core.h>
#include <nanobind/ndarray.h>

#include "base/errors.hpp"
#include "binding/host_arrays.hpp"

namespace reprise::python {

std::vector<f64> numbers_of(const char* name, nb::handle given, u32 node_count) {
  if (given.is_none()) return {};
  if (nb::isinstance<nb::dict>(given)) {
    throw detail::bad_argument("graph", name, "a number for each node, in the nodes' order", "a dict");
  }
  refuse_masked("graph", name, given);
  const nb::object array = nb::module_::import_("numpy").attr("asarray")(given, "float64", "C");
  nb::ndarray<const f64, nb::ndim<1>> numbers;
  if (!nb::try_cast(array, numbers, false) || numbers.size() != node_count) {
    throw detail::bad_argument("graph", name, fmt::format("a number for each of {} nodes", node_count),
                               std::string("the shape ") + nb::repr(array.attr("shape")).c_str());
  }
  return {numbers.data(), numbers.data() + numbers.size()};
}

std::vector<u32> nodes_of(const char* name, nb::handle given, const Numbering& numbering) {
  std::vector<u32> nodes;
  if (given.is_none()) return nodes;
  if (nb::isinstance<nb::str>(given)) throw nb::type_error("expected a list of nodes, received one id");
  for (const nb::handle node : given) nodes.push_back(numbering(node));
  if (nodes.empty()) throw detail::bad_argument("graph", name, "at least one node, or None", "an empty list");
  return nodes;
}

graph::RunOptions run_options(nb::handle progress, bool leave_on_device, u64 budget_bytes) {
  return {
      .progress = progress_to(progress), .leave_on_device = leave_on_device, .limits = {.budget_bytes = budget_bytes}};
}

}  // namespace reprise::python
