#include "tensor/planning/product_step.hpp"

#include <algorithm>

#include "ir/types.hpp"
#include "primitives/matmul/matmul.hpp"
#include "runtime/pending_work.hpp"
#include "tensor/kernels/evaluator.hpp"
#include "tensor/planning/describe.hpp"
#include "tensor/planning/library_size.hpp"

namespace reprise::lazy {
namespace {

using lang::AnyVal;
using lang::AnyVals;
using primitives::MatrixElement;

constexpr u32 kWideBytes = 16;

struct PlannedMatrix {
  /// None for a result that the epilogue stores itself.
  std::optional<Region> region;
  ScalarType type = ScalarType::f32;
  LibrarySize offset = {};
  /// The batch's, the rows' and the columns'.
  std::vector<LibrarySize> strides = {};
  bool starts_aligned = false;

  [[nodiscard]] primitives::Matrix bind(const Issuer* issuer) const {
    primitives::Matrix matrix{.type = type, .offset = offset.bind(issuer), .starts_aligned = starts_aligned};
    if (issuer != nullptr && region) matrix.buffer = issuer->buffer(*region);
    for (std::size_t axis = 0; axis + 2 < strides.size(); ++axis)
      matrix.batch_strides.push_back(strides[axis].bind(issuer));
    matrix.row_stride = strides[strides.size() - 2].bind(issuer);
    matrix.column_stride = strides.back().bind(issuer);
    return matrix;
  }
};

/// A cluster that is traced inside the product's kernel.
struct Hosted {
  Description description;
  u32 given;
  std::optional<u32> returned;
  /// For an epilogue, whose axes are not the product's: the sizes of those, and whether the two end in the same one.
  std::vector<KernelSpec::Number> product_sizes = {};
  bool ends_in_columns = false;

  [[nodiscard]] AnyVals coordinates_of(const SpecArguments& arguments, const MatrixElement& element) const {
    const KernelSpec& spec = description.spec;
    AnyVals coordinates = element.batch;
    coordinates.insert(coordinates.end(), {element.row, element.column});
    for (AnyVal& coordinate : coordinates) coordinate = coordinate.to(spec.index_type);
    if (product_sizes.empty()) return coordinates;
    AnyVal flat = coordinates.front();
    const std::size_t left_out = ends_in_columns ? 1 : 0;
    for (std::size_t axis = 1; axis + left_out < coordinates.size(); ++axis) {
      flat = flat * arguments.number(product_sizes[axis]) + coordinates[axis];
    }
    AnyVals own = arguments.unravel(flat, 0, spec.sizes.size() - left_out);
    if (ends_in_columns) own.push_back(coordinates.back());
    return own;
  }

  /// Adds its arguments to `fusion`, and gives what traces it.
  [[nodiscard]] primitives::ElementFunction bind(const Issuer& issuer, primitives::Fusion& fusion) const {
    const auto first = static_cast<u32>(fusion.arguments.size());
    description.append_arguments(issuer, fusion.arguments);
    return [this, first](const AnyVal& value, const MatrixElement& element) {
      const SpecArguments arguments(description.spec, element.first_parameter + first);
      Evaluator evaluator(arguments, coordinates_of(arguments, element), 1);
      evaluator.set(description.term(given), value);
      const AnyVal result = returned ? evaluator.value(description.term(*returned)).front() : value;
      evaluator.store_all(description.spec.stores);
      return result;
    };
  }
};

struct PlannedProduct {
  ScalarType type = ScalarType::f32;
  /// The batch's, the rows' and the columns'.
  std::vector<LibrarySize> sizes = {};
  LibrarySize inner = {};
  /// The two operands and the result, and what is fused at each.
  std::array<PlannedMatrix, 3> matrices = {};
  std::array<std::optional<Hosted>, 3> hosted = {};
  std::string fusion_key = {};

  [[nodiscard]] primitives::Matmul bind(const Issuer* issuer) const {
    primitives::Matmul product{.type = type,
                               .rows = sizes[sizes.size() - 2].bind(issuer),
                               .columns = sizes.back().bind(issuer),
                               .inner = inner.bind(issuer),
                               .a = matrices[0].bind(issuer),
                               .b = matrices[1].bind(issuer),
                               .out = matrices[2].bind(issuer),
                               .overwrites_out = matrices[2].region.has_value(),
                               .fusion = {fusion_key}};
    for (std::size_t axis = 0; axis + 2 < sizes.size(); ++axis) product.batch.push_back(sizes[axis].bind(issuer));
    primitives::Fusion& fusion = product.fusion;
    const std::array functions{&fusion.on_a, &fusion.on_b, &fusion.epilogue};
    for (std::size_t each = 0; issuer != nullptr && each < hosted.size(); ++each) {
      if (hosted.at(each)) *functions.at(each) = hosted.at(each)->bind(*issuer, fusion);
    }
    return product;
  }
};

class ProductPlanner {
 public:
  ProductPlanner(const StepContext& context, const Node& node) : context_(context), node_(node) {
    planned_.type = node.type;
    classifier_.note(static_cast<i64>(node.type));
    const u32 factor = kWideBytes / ir::size_bytes(node.type);
    const Sizes& left_strides = node.operands[1].index.strides;
    for (std::size_t axis = 0; axis < node.sizes.size(); ++axis) {
      // Only an axis that accesses run along gains from being a multiple.
      const bool is_run_along = axis + 1 == node.sizes.size() || left_strides[axis].is_always(1);
      planned_.sizes.push_back(classifier_.extent(node.sizes[axis], is_run_along ? factor : 1));
    }
    planned_.inner = classifier_.extent(node.operands[1].sizes.back(), factor);
  }

  void add_operand(u32 side, std::optional<Cluster> prologue) {
    const Use& operand = node_.operands[1 + side];
    if (!prologue || prologue->terms.size() == 1) return add_matrix(side, operand.region, operand.index);
    // The product does the load that has the most to fetch, as widely as it can.
    const auto activity = [](const Term& term) {
      if (term.kind != TermKind::load) return std::ptrdiff_t{-1};
      return std::ranges::count_if(term.place.index.strides, [](const Size& stride) { return !stride.is_always(0); });
    };
    const auto base = std::ranges::max_element(prologue->terms, {}, activity);
    const Place place = base->place;
    add_matrix(side, place.region, place.index);
    const auto given = static_cast<u32>(base - prologue->terms.begin());
    for (u32 term = 0; term < prologue->terms.size(); ++term) {
      const Term& other = prologue->terms[term];
      if (term != given && other.kind == TermKind::load && are_same(other.place, place)) prologue->merge(term, given);
    }
    base->kind = TermKind::given;
    host(side, {Description(context_, std::move(*prologue), 1), given, 0});
  }

  void add_result(std::optional<Cluster> epilogue) {
    const Use& result = node_.output();
    if (!epilogue) return add_matrix(2, result.region, result.index);
    epilogue->simplify_axes();
    std::optional<u32> returned;
    if (const Store first = epilogue->stores.front(); is_dense_and_unread(*epilogue, first)) {
      // The product's own stores are wide.
      add_matrix(2, first.place.region, result.index);
      returned = first.term;
      epilogue->stores.erase(epilogue->stores.begin());
    } else {
      add_matrix(2, result.region, result.index);
      planned_.matrices[2].region.reset();
    }
    const auto given = std::ranges::find(epilogue->terms, TermKind::given, &Term::kind) - epilogue->terms.begin();
    Hosted hosted{Description(context_, *epilogue, 1), static_cast<u32>(given), returned};
    for (const Size& size : node_.sizes) hosted.product_sizes.push_back(hosted.description.add_number(size));
    hosted.ends_in_columns = epilogue->sizes.size() > 1 && epilogue->sizes.back() == node_.sizes.back();
    host(2, std::move(hosted));
  }

  Step finish() && {
    context_.kernels.note(classifier_.key + planned_.fusion_key, context_.compiles);
    detail::outside_recording([&] { primitives::tune(context_.device, planned_.bind(nullptr)); });
    return [planned = std::move(planned_)](const Issuer& issuer) {
      primitives::matmul(issuer.stream, planned.bind(&issuer));
    };
  }

 private:
  [[nodiscard]] bool is_dense_and_unread(const Cluster& epilogue, const Store& store) const {
    const auto reads_it = [&](const Term& term) {
      return term.reads_memory() && term.place.region.slot == store.place.region.slot;
    };
    return store.kind == KernelSpec::StoreKind::plain && store.overwrites && store.place.index.offset.is_always(0) &&
           std::ranges::none_of(epilogue.terms, reads_it) &&
           store.place.index.strides == dense_index(epilogue.sizes).strides;
  }

  void add_matrix(u32 which, const Region& region, const Index& index) {
    const ScalarType type = context_.graph.arrays[region.slot].type;
    PlannedMatrix& matrix = planned_.matrices.at(which);
    matrix = {region, type, classifier_.offset(index.offset), {}, context_.graph.starts_aligned(region)};
    for (const Size& stride : index.strides) {
      matrix.strides.push_back(classifier_.stride(stride, kWideBytes / ir::size_bytes(type)));
    }
    classifier_.note(static_cast<i64>(type) * 2 + (matrix.starts_aligned ? 1 : 0));
  }

  void host(u32 which, Hosted hosted) {
    const Description& description = hosted.description;
    SizeClassifier name("tensor");
    for (const u32 field :
         {which, description.term(hosted.given), hosted.returned ? description.term(*hosted.returned) : ~0U,
          hosted.ends_in_columns ? 1U : 0U}) {
      name.note(field);
    }
    for (const KernelSpec::Number size : hosted.product_sizes) name.note(size);
    planned_.fusion_key += name.key + ":" + key_of(description.spec);
    planned_.hosted.at(which) = std::move(hosted);
  }

  const StepContext& context_;
  const Node& node_;
  SizeClassifier classifier_{"matmul"};
  PlannedProduct planned_;
};

}  // namespace

bool wants_prologues(const Node& product) {
  const auto typical = [](const Size& size) { return magnitude(size, 1, i64{1} << 31U); };
  const std::size_t rank = product.sizes.size();
  const primitives::Matmul shape{.type = product.type,
                                 .rows = typical(product.sizes[rank - 2]),
                                 .columns = typical(product.sizes[rank - 1]),
                                 .inner = typical(product.operands[1].sizes.back())};
  // Where one operand is narrow, each element of the other is loaded just once.
  return primitives::is_cheap_to_fuse_on_a(shape) || primitives::is_cheap_to_fuse_on_b(shape);
}

Step product_step(const StepContext& context, Task task) {
  ProductPlanner planner(context, *task.library);
  for (u32 side = 0; side < 2; ++side) planner.add_operand(side, std::move(task.prologues.at(side)));
  planner.add_result(std::move(task.body));
  return std::move(planner).finish();
}

}  // namespace reprise::lazy
