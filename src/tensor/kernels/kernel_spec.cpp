#include "tensor/kernels/kernel_spec.hpp"

namespace reprise::lazy {

std::string key_of(const KernelSpec& spec) {
  std::string key;
  const auto put = [&](auto... fields) {
    for (const u32 field : {static_cast<u32>(fields)...})
      key.append(reinterpret_cast<const char*>(&field), sizeof(u32));
  };
  const auto put_list = [&](const std::vector<u32>& list) {
    put(list.size());
    for (const u32 item : list) put(item);
  };
  const auto put_access = [&](const KernelSpec::Access& access) {
    put(access.parameter, access.index, access.width, access.axis_size, access.axis_stride);
  };

  put(spec.parameters.size(), spec.indices.size(), spec.terms.size(), spec.stores.size());
  put(spec.column_axes, spec.lanes, spec.index_type, spec.is_tiled, spec.parts);
  put(spec.team.members, spec.team.rows_in_group, spec.team.turns, spec.team.holds_row, spec.team.is_across);
  put_list(spec.sizes);
  for (const Parameter& parameter : spec.parameters) put(parameter.kind, parameter.type.scalar);
  for (const KernelSpec::Index& index : spec.indices) {
    put_list(index.strides);
    put(index.offset);
  }
  for (const KernelSpec::Term& term : spec.terms) {
    put(term.kind, term.code, term.type, term.result_type, term.is_per_column);
    put_access(term.access);
    put_list(term.inputs);
  }
  for (const KernelSpec::Store& store : spec.stores) {
    put(store.kind, store.is_per_column, store.term, store.indices, store.mode);
    put_access(store.access);
  }
  return key;
}

}  // namespace reprise::lazy
