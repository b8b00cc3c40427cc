#pragma once

// The further families of graph algorithms, each from the file of its name.

#include <nanobind/nanobind.h>

namespace reprise::python {

void bind_graph_spectra(nanobind::module_& module);
void bind_graph_paths(nanobind::module_& module);
void bind_graph_structure(nanobind::module_& module);
void bind_graph_communities(nanobind::module_& module);
void bind_graph_layout(nanobind::module_& module);

}  // namespace reprise::python
