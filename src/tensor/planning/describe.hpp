#pragma once

// Parts a cluster into the spec of its code, and the sizes and buffers that the code's parameters get.

#include "tensor/planning/cluster.hpp"
#include "tensor/planning/step.hpp"

namespace reprise::lazy {

class Description {
 public:
  /// The cluster's axes are final. An invocation takes `lanes` points, which divides the last, or as many as suit.
  Description(const StepContext& context, Cluster cluster, std::optional<u32> lanes);

  /// Adds a parameter, unless it is 0 or 1.
  KernelSpec::Number add_number(const Size& size);
  /// The spec's number for one of the cluster's terms.
  [[nodiscard]] u32 term(u32 in_cluster) const { return renumbered_[in_cluster]; }
  void append_arguments(const Issuer& issuer, std::vector<Argument>& arguments) const;

  KernelSpec spec;

 private:
  struct Binding {
    std::optional<Region> region = {};
    bool overwrites = false;
    std::optional<u32> scalar = {};
    Size size = 0;
  };

  u32 add_parameter(Parameter::Kind kind, ScalarType type, const Binding& binding);
  u32 add_buffer(const StepContext& context, const Region& region, const Store* store);
  u32 add_index(const Index& index);
  KernelSpec::Access add_access(const StepContext& context, const Place& place, const Store* store);
  void add_terms(const StepContext& context, const Cluster& cluster);

  std::vector<Binding> bindings_;
  std::vector<Index> indices_;
  std::vector<u32> renumbered_;
};

/// A launch of the cluster's own kernel.
Step kernel_step(const StepContext& context, Cluster cluster);

}  // namespace reprise::lazy
