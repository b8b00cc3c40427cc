#pragma once

// A graph algorithm as a function of Python's: a keyword for each field of its options, with that field's default.

#include <string>
#include <string_view>
#include <vector>

#include "binding/choice.hpp"
#include "binding/graph.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {

/// Numbers for each node. Only None gives none, which the options take for their default.
std::vector<f64> numbers_of(const char* name, nb::handle given, u32 node_count);
/// The same for a list of nodes.
std::vector<u32> nodes_of(const char* name, nb::handle given, const Numbering& numbering);

class NodeList : public nb::object {
  NB_OBJECT_DEFAULT(NodeList, object, "collections.abc.Iterable[collections.abc.Hashable]", is_anything)
};

// Each kind of keyword has the type that Python gives, its declaration, and a way into the options.

template <class Options, class T>
struct Keyword {
  using Given = T;
  [[nodiscard]] auto declaration() const { return nb::arg(name) = Options{}.*field; }
  void set(Options& options, const Given& given, const Numbering& /*numbering*/) const { options.*field = given; }

  const char* name;
  T Options::* field;
};

template <class Options, class T>
struct Keyword<Options, std::optional<T>> {
  using Given = std::optional<T>;
  [[nodiscard]] auto declaration() const { return nb::arg(name) = nb::none(); }
  void set(Options& options, const Given& given, const Numbering& /*numbering*/) const { options.*field = given; }

  const char* name;
  Given Options::* field;
};

template <class Options>
struct Keyword<Options, std::vector<f64>> {
  using Given = ArrayLike;
  [[nodiscard]] auto declaration() const { return nb::arg(name) = nb::none(); }
  void set(Options& options, const Given& given, const Numbering& numbering) const {
    options.*field = numbers_of(name, given, numbering.node_count());
  }

  const char* name;
  std::vector<f64> Options::* field;
};

template <class Options>
struct Keyword<Options, std::vector<u32>> {
  using Given = NodeList;
  [[nodiscard]] auto declaration() const { return nb::arg(name) = nb::none(); }
  void set(Options& options, const Given& given, const Numbering& numbering) const {
    options.*field = nodes_of(name, given, numbering);
  }

  const char* name;
  std::vector<u32> Options::* field;
};

template <class Options, class T>
Keyword(const char*, T Options::*) -> Keyword<Options, T>;

template <class Options, class Enumeration>
struct ChoiceKeyword {
  using Given = std::string;
  [[nodiscard]] auto declaration() const {
    return nb::arg(name) = std::string(names.at(static_cast<std::size_t>(Options{}.*field)));
  }
  void set(Options& options, const Given& given, const Numbering& /*numbering*/) const {
    options.*field = choice<Enumeration>("graph", name, given, names);
  }

  const char* name;
  Enumeration Options::* field;
  /// In the order of the enumeration.
  std::vector<std::string_view> names;
};

template <class Options, class Enumeration>
ChoiceKeyword(const char*, Enumeration Options::*, std::vector<std::string_view>)
    -> ChoiceKeyword<Options, Enumeration>;

graph::RunOptions run_options(nb::handle progress, bool leave_on_device, u64 budget_bytes);

/// Defines `name(graph, leading..., *, keywords..., device, progress, leave_on_device, budget_bytes)`. Each of
/// `Leading` is a `Node`.
template <class Options, class... Leading>
struct AlgorithmBinder {
  template <class Algorithm, class... Keywords>
  static void bind(nb::module_& module, const char* name, Algorithm algorithm, const char* help, Keywords... keywords) {
    const auto call = [=](const GraphLike& given_graph, const Leading&... nodes,
                          const typename Keywords::Given&... given, const Place& place, const Callback& progress,
                          bool leave_on_device, u64 budget_bytes) {
      const Stream stream = place.stream();
      const graph::Graph graph = given_graph.graph();
      const Numbering numbering(given_graph, graph);
      Options options{};
      (keywords.set(options, given, numbering), ...);
      const graph::RunOptions run = run_options(progress, leave_on_device, budget_bytes);
      auto result = [&](auto... numbers) {
        return without_gil([&] { return algorithm(stream, graph, numbers..., options, run); });
      }(numbering(nodes)...);
      if constexpr (requires { result.numbering; }) result.numbering = numbering;
      return result;
    };
    module.def(name, call, "graph"_a, (void(sizeof(Leading)), "source"_a)..., nb::kw_only(), keywords.declaration()...,
               "device"_a = nb::none(), "progress"_a = nb::none(), "leave_on_device"_a = false, "budget_bytes"_a = 0,
               help);
  }
};

/// For `algorithm(stream, graph, options, run)`, which is called without the GIL.
template <class Options>
void bind_algorithm(nb::module_& module, const char* name, auto algorithm, const char* help, auto... keywords) {
  AlgorithmBinder<Options>::bind(module, name, algorithm, help, keywords...);
}

/// For `search(stream, graph, source, options, run)`.
template <class Options>
void bind_search(nb::module_& module, const char* name, auto search, const char* help, auto... keywords) {
  AlgorithmBinder<Options, Node>::bind(module, name, search, help, keywords...);
}

/// For `algorithm(stream, graph, run)`.
template <class Result>
void bind_plain(nb::module_& module, const char* name,
                Result (*algorithm)(const Stream&, const graph::Graph&, const graph::RunOptions&), const char* help) {
  const auto call = [=](const Stream& stream, const graph::Graph& graph, int /*options*/,
                        const graph::RunOptions& run) { return algorithm(stream, graph, run); };
  bind_algorithm<int>(module, name, call, help);
}

template <class Options>
auto orientation_keyword() {
  return ChoiceKeyword{"orientation", &Options::orientation, {"out", "in", "both"}};
}

}  // namespace reprise::python
