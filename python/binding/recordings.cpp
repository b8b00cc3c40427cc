// Saved recordings, replayed with tensors for their buffers.

#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>
#include <reprise/load_recording.hpp>
#include <reprise/tensor/strided.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "binding/parts.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

std::vector<std::string> parameters_of(const AnyRecording& recording) {
  std::vector<std::string> names;
  for (const auto& [kind, type] : recording.parameters()) {
    names.push_back(fmt::format("{}{}{}>", kind == Parameter::Kind::scalar ? "Scalar<" : "Buffer<",
                                kind == Parameter::Kind::const_buffer ? "const " : "", to_string(type)));
  }
  return names;
}

// `Tensor::buffer` would copy any other, and what the replay wrote would be lost.
bool is_row_major(const StridedBuffer& elements) {
  i64 stride = 1;
  for (std::size_t axis = elements.shape.size(); axis-- > 0; stride *= elements.shape[axis]) {
    if (elements.shape[axis] > 1 && elements.strides[axis] != stride) return elements.buffer.size() == 0;
  }
  return true;
}

Argument argument_of(const Operand& operand, bool is_written, std::size_t position) {
  if (operand.tensor == nullptr) return operand.number;
  if (is_written && !is_row_major(strided_buffer(*operand.tensor))) {
    throw detail::bad_argument("replay", fmt::format("argument {}", position),
                               "a tensor in row-major order with no gaps, since it is written", "another view");
  }
  AnyBuffer buffer = operand.tensor->buffer();
  // The tensor's own stream may not be that of the replay, and may have ops pending that read it.
  operand.tensor->stream().flush();
  return buffer;
}

void replay(const AnyRecording& recording, const nb::args& given, const std::optional<Stream>& chosen) {
  std::vector<Operand> operands;
  if (!nb::try_cast(given, operands)) throw nb::type_error("a recording's arguments are tensors and numbers");
  without_gil([&] {
    std::optional<Stream> stream = chosen;
    std::vector<Argument> arguments;
    for (const Operand& operand : operands) {
      const std::size_t at = arguments.size();
      const auto parameters = recording.parameters();
      arguments.push_back(
          argument_of(operand, at < parameters.size() && parameters[at].kind == Parameter::Kind::buffer, at));
      if (!stream && operand.tensor != nullptr) stream = operand.tensor->stream();
    }
    (stream ? *stream : recording.device().stream()).replay(recording, arguments);
  });
}

}  // namespace

void bind_recordings(nb::module_& module) {
  using std::filesystem::path;
  nb::class_<AnyRecording>(module, "Recording", "A list of commands with parameters, from `load_recording`.")
      .def_prop_ro("parameters", parameters_of, "As C++ declares them, such as `Buffer<const f32>` or `Scalar<u32>`.")
      .def_prop_ro("device", &AnyRecording::device)
      .def("replay", replay, "arguments"_a, "stream"_a = nb::none(),
           nb::sig("def replay(self, *arguments: reprise._core.Tensor | float, "
                   "stream: reprise._core.Stream | None = None) -> None"),
           "Runs it without waiting, by default on the first tensor's stream. It writes its tensors in place.")
      .def(
          "save", [](const AnyRecording& recording, const path& file) { recording.save(file); }, "path"_a,
          nb::call_guard<nb::gil_scoped_release>())
      .def("explain", &AnyRecording::explain, "For people to read: its commands, and what the optimiser made of them.");
  module.def(
      "load_recording",
      [](const path& file, const Place& at, bool trusted) {
        return without_gil([&, on = at.stream().device()] { return load_any_recording(on, file, {trusted}); });
      },
      "path"_a, nb::kw_only(), "device"_a = nb::none(), "trusted"_a = false,
      "Loads what C++ saved. `trusted` honours the file's unchecked kernels, which can reach all of this process.");
}

}  // namespace reprise::python
