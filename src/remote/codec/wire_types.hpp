#pragma once

// Types and parameters, to and from the schema's. Reading checks nothing: the verifier and `record` do that.

#include <reprise/argument.hpp>

#include "remote/codec/flat.hpp"
#include "remote/schema/kernel_generated.h"

namespace reprise::detail::remote {

// These enumerators' numbers are stored.
static_assert(static_cast<u8>(ScalarType::u8) == 5 && static_cast<u8>(ScalarType::f16) == 9 &&
              static_cast<u8>(ScalarType::structure) == 13 && static_cast<u8>(Parameter::Kind::buffer) == 2);

inline wire::ElementType to_wire(ElementType type) {
  return {static_cast<u8>(type.scalar), type.lanes, type.alignment_bytes, type.size_bytes};
}

/// A missing type gives one that is malformed.
inline ElementType from_wire(const wire::ElementType* type) {
  if (type == nullptr) return {.lanes = 0};
  return {static_cast<ScalarType>(type->scalar()), type->lanes(), type->alignment_bytes(), type->size_bytes()};
}

inline auto write_parameters(flatbuffers::FlatBufferBuilder& builder, std::span<const Parameter> parameters) {
  std::vector<wire::Parameter> written;
  written.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    written.emplace_back(to_wire(parameter.type), static_cast<u8>(parameter.kind));
  }
  return builder.CreateVectorOfStructs(written);
}

inline std::vector<Parameter> read_parameters(List<const wire::Parameter*> list) {
  std::vector<Parameter> parameters;
  while (!list.is_done()) {
    const wire::Parameter parameter = list.next();
    parameters.push_back({static_cast<Parameter::Kind>(parameter.kind()), from_wire(&parameter.type())});
  }
  return parameters;
}

}  // namespace reprise::detail::remote
