// Making tensors, their files, and the counts of their segments.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <reprise/tensor.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "binding/host_arrays.hpp"
#include "binding/parts.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

using std::filesystem::path;
using Filler = Tensor (*)(const Stream&, const Shape&, ScalarType);
using Sampler = Tensor (*)(const Stream&, const Shape&, const Scalar<u64>&, ScalarType);

void bind_filler(nb::module_& module, const char* name, Filler fill) {
  module.def(
      name,
      [fill](const Sizes& shape, ScalarType type, const Place& at) { return fill(at.stream(), shape.shape(), type); },
      "shape"_a, "dtype"_a = ScalarType::f32, nb::kw_only(), "device"_a = nb::none());
}

void bind_sampler(nb::module_& module, const char* name, Sampler sample, const char* help) {
  module.def(
      name,
      [sample](const Sizes& shape, u64 seed, ScalarType type, const Place& at) {
        return sample(at.stream(), shape.shape(), seed, type);
      },
      "shape"_a, "seed"_a = 0, "dtype"_a = ScalarType::f32, nb::kw_only(), "device"_a = nb::none(), help);
}

Tensor filled(const Sizes& shape, const AnyScalar& value, std::optional<ScalarType> type, const Place& at) {
  return full(at.stream(), shape.shape(), value, type.value_or(natural_type(value)));
}

Tensor counted(const AnyScalar& start, const std::optional<AnyScalar>& stop, const AnyScalar& step,
               std::optional<ScalarType> type, const Place& at) {
  return arange(at.stream(), stop ? start : AnyScalar(0), stop.value_or(start), step, type);
}

void bind_files(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  module.def(
      "load_npy",
      [](const path& file, const Place& at) {
        return without_gil([&, on = at.stream()] { return load_npy(on, file); });
      },
      "path"_a, nb::kw_only(), "device"_a = nb::none());
  module.def(
      "save_npy",
      [](const path& file, const Tensor& x) {
        wait_heeding_signals(x.stream());
        save_npy(file, x);
      },
      "path"_a, "x"_a, Released());
  module.def(
      "load_safetensors",
      [](const path& file, const Place& at) {
        NamedTensors contents = without_gil([&, on = at.stream()] { return load_safetensors(on, file); });
        return std::pair(std::move(contents.tensors), std::move(contents.metadata));
      },
      "path"_a, nb::kw_only(), "device"_a = nb::none(), "The file's tensors by name, and its metadata.");
  module.def(
      "save_safetensors",
      [](const path& file, const std::map<std::string, Tensor>& tensors,
         const std::optional<std::map<std::string, std::string>>& metadata) {
        if (!tensors.empty()) wait_heeding_signals(tensors.begin()->second.stream());
        save_safetensors(file, {tensors, metadata.value_or(std::map<std::string, std::string>())});
      },
      "path"_a, "tensors"_a, "metadata"_a = nb::none(), Released());
}

void set_options(const Place& at, std::optional<bool> fuse, std::optional<u32> max_segment_ops,
                 std::optional<u32> patience_ops, std::optional<u32> max_cached_recordings,
                 std::optional<bool> start_early) {
  without_gil([&, stream = at.stream()] {
    TensorOptions options = tensor_options(stream);
    options.fuse = fuse.value_or(options.fuse);
    options.max_segment_ops = max_segment_ops.value_or(options.max_segment_ops);
    options.patience_ops = patience_ops.value_or(options.patience_ops);
    options.max_cached_recordings = max_cached_recordings.value_or(options.max_cached_recordings);
    options.start_early = start_early.value_or(options.start_early);
    set_tensor_options(stream, options);
  });
}

void bind_segments(nb::module_& module) {
  nb::class_<TensorStats>(module, "TensorStats", "Counts for one stream, since it was made.")
      .def_ro("ops", &TensorStats::ops)
      .def_ro("segments", &TensorStats::segments)
      .def_ro("hits", &TensorStats::hits)
      .def_ro("misses", &TensorStats::misses)
      .def_ro("compiles", &TensorStats::compiles)
      .def_ro("launches", &TensorStats::launches)
      .def_ro("reused_buffers", &TensorStats::reused_buffers)
      .def_ro("cached_recordings", &TensorStats::cached_recordings);
  module.def("tensor_stats", [](const Place& at) { return tensor_stats(at.stream()); }, "device"_a = nb::none());
  module.def("set_tensor_options", set_options, "device"_a = nb::none(), nb::kw_only(), "fuse"_a = nb::none(),
             "max_segment_ops"_a = nb::none(), "patience_ops"_a = nb::none(), "max_cached_recordings"_a = nb::none(),
             "start_early"_a = nb::none(), "Runs the stream's pending ops, and changes the options that are given.");
}

}  // namespace

void bind_creation(nb::module_& module) {
  bind_filler(module, "zeros", zeros);
  bind_filler(module, "ones", ones);
  module.def("full", filled, "shape"_a, "value"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none());
  module.def("arange", counted, "start"_a, "stop"_a = nb::none(), "step"_a = 1, "dtype"_a = nb::none(), nb::kw_only(),
             "device"_a = nb::none(), "As `range`. Integers give i32, or i64 if a bound needs it, and floats f32.");
  bind_sampler(module, "random_normal", random_normal, "Floats of mean 0 and variance 1.");
  bind_sampler(module, "random_uniform", random_uniform, "Floats in [0, 1), or integers from their whole range.");
  bind_files(module);
  bind_segments(module);
}

}  // namespace reprise::python
