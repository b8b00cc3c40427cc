#pragma once

// Each part of the module, from the file of its name.

#include "binding/arguments.hpp"

namespace reprise::python {

using TensorClass = nb::class_<Tensor>;

void bind_errors();
void bind_devices(nb::module_& module);
TensorClass bind_tensor(nb::module_& module);
void bind_host_arrays(nb::module_& module, TensorClass& tensor);
void bind_dlpack(nb::module_& module, TensorClass& tensor);
void bind_subscripts(TensorClass& tensor);
void bind_op_table(nb::module_& module, TensorClass& tensor);
void bind_creation(nb::module_& module);
void bind_tensor_functions(nb::module_& module);
void bind_recordings(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_graph_ranks(nb::module_& module);
void bind_graph_spectra(nb::module_& module);
void bind_graph_paths(nb::module_& module);
void bind_graph_structure(nb::module_& module);
void bind_graph_communities(nb::module_& module);
void bind_graph_layout(nb::module_& module);

}  // namespace reprise::python
