#include "binding/parts.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-*, modernize-*): nanobind's own code.
  using namespace reprise::python;
  module.attr("__version__") = REPRISE_VERSION;
  // Another library may hold a tensor's memory until the process ends.
  nb::set_leak_warnings(false);
  bind_errors();
  bind_devices(module);

  TensorClass tensor = bind_tensor(module);
  bind_host_arrays(module, tensor);
  bind_dlpack(module, tensor);
  bind_subscripts(tensor);
  bind_op_table(module, tensor);
  bind_creation(module);
  bind_tensor_functions(module);
  bind_recordings(module);

  nb::module_ graph = module.def_submodule("_graph");
  bind_graph(graph);
  bind_graph_ranks(graph);
  bind_graph_spectra(graph);
  bind_graph_paths(graph);
  bind_graph_structure(graph);
  bind_graph_communities(graph);
  bind_graph_layout(graph);
}
