#include "binding/algorithm.hpp"

#include <nanobind/ndarray.h>

#include "base/errors.hpp"

namespace reprise::python {

std::vector<f64> numbers_of(const char* name, nb::handle given) {
  if (given.is_none()) return {};
  const nb::object array = nb::module_::import_("numpy").attr("asarray")(given, "float64", "C");
  nb::ndarray<const f64, nb::ndim<1>> numbers;
  if (!nb::try_cast(array, numbers, false)) {
    throw detail::bad_argument("graph", name, "a number for each node",
                               std::string("the shape ") + nb::str(array.attr("shape")).c_str());
  }
  return {numbers.data(), numbers.data() + numbers.size()};
}

std::vector<u32> nodes_of(nb::handle given, const graph::Graph& graph) {
  std::vector<u32> nodes;
  if (given.is_none()) return nodes;
  if (nb::isinstance<nb::str>(given)) throw nb::type_error("expected a list of nodes, received one id");
  for (const nb::handle node : given) nodes.push_back(nb::borrow<Node>(node).number(graph));
  return nodes;
}

graph::RunOptions run_options(nb::handle progress, bool leave_on_device, u64 budget_bytes) {
  return {
      .progress = progress_to(progress), .leave_on_device = leave_on_device, .limits = {.budget_bytes = budget_bytes}};
}

}  // namespace reprise::python
