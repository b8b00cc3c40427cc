#pragma once

#include <reprise/detail/function_ref.hpp>
#include <reprise/detail/signature.hpp>
#include <reprise/device.hpp>
#include <reprise/recording.hpp>
#include <reprise/stream.hpp>

#include <utility>

#pragma GCC visibility push(default)

namespace reprise {

/// `record` with parameters chosen at run time. `body` gets one stand-in for each of them.
AnyRecording record(const Device& device, std::span<const Parameter> parameters,
                    detail::FunctionRef<void(Stream&, std::span<const Argument>)> body);

namespace detail {

template <class Param>
Param stand_in(const Argument& argument) {
  if constexpr (std::is_base_of_v<AnyBuffer, Param>) {
    return Param(argument.buffer());
  } else {
    return Param(argument.scalar());
  }
}

template <class Body, class... Params>
Recording<Params...> record_typed(const Device& device, Body& body, TypeList<Stream, Params...> /*signature*/) {
  const Parameter parameters[] = {ParameterTraits<Params>::parameter..., Parameter{}};
  return Recording<Params...>(reprise::record(device, {parameters, sizeof...(Params)},
                                              [&](Stream& stream, std::span<const Argument> arguments) {
                                                [&]<std::size_t... Index>(std::index_sequence<Index...>) {
                                                  body(stream, stand_in<Params>(arguments[Index])...);
                                                }(std::index_sequence_for<Params...>{});
                                              }));
}

}  // namespace detail

/// Calls `body(Stream&, Buffer or Scalar...)` once and keeps its commands, running none. Buffers that it captures are
/// fixed, kept alive and read at replay time. Throws `incomplete_recording` if a command could not be recorded.
template <class Body>
auto record(const Device& device, Body&& body) {
  return detail::record_typed(device, body, detail::ParametersOf<Body>{});
}

}  // namespace reprise

#pragma GCC visibility pop
