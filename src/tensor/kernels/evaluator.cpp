#include "tensor/kernels/evaluator.hpp"

#include <algorithm>

#include "ir/types.hpp"
#include "lang/prefetch.hpp"
#include "tensor/kernels/op_code.hpp"

namespace reprise::lazy {
namespace {

using lang::AnySpan;
using lang::AnyVal;
using lang::AnyVals;
using Width = KernelSpec::Width;

AnyVal atomic(std::string_view operation, const AnySpan& span, const AnyVal& index,
              std::initializer_list<detail::Input> operands) {
  const detail::Lvalue place = detail::trace::element(span.memory(), {&index.input(), 1}, {});
  return AnyVal(detail::Input{detail::trace::atomic(operation, place, operands), ir::element_type(span.type()), {}});
}

void atomic_multiply(const AnySpan& span, const AnyVal& index, const AnyVal& factor) {
  const ScalarType word = ir::unsigned_of_size(ir::size_bytes(span.type()));
  const lang::AnyVar expected(atomic("atomic_load", span, index, {}));
  const auto was_overtaken = [&] {
    const AnyVal old = expected.load();
    const AnyVal found = atomic("atomic_compare_exchange", span, index, {old.input(), times(old, factor).input()});
    expected.store(found);
    return reinterpreted(found, word) != reinterpreted(old, word);
  };
  const lang::AnyVar must_retry(AnyVal(1).to<u32>());
  detail::trace::while_loop([&] { return (must_retry.load() != 0).input(); },
                            [&] { must_retry.store(was_overtaken().to<u32>()); }, {});
}

}  // namespace

AnyVal SpecArguments::number(KernelSpec::Number number) const {
  const bool is_constant = number == KernelSpec::kZero || number == KernelSpec::kOne;
  // A negative stride wraps, and so does the sum that it is part of.
  return (is_constant ? AnyVal(number == KernelSpec::kOne ? 1 : 0) : scalar(number)).to(spec.index_type);
}

AnyVal SpecArguments::count(std::size_t begin, std::size_t end) const {
  AnyVal total = number(begin == end ? KernelSpec::kOne : spec.sizes[begin]);
  for (std::size_t axis = begin + 1; axis < end; ++axis) total = total * number(spec.sizes[axis]);
  return total;
}

AnyVals SpecArguments::unravel(AnyVal flat, std::size_t begin, std::size_t end) const {
  AnyVals coordinates(end - begin);
  for (std::size_t axis = end - begin; axis-- > 1;) {
    const AnyVal size = number(spec.sizes[begin + axis]);
    const AnyVal outer = flat / size;
    coordinates[axis] = flat - outer * size;
    flat = outer;
  }
  if (begin != end) coordinates[0] = flat;
  return coordinates;
}

Evaluator::Evaluator(const SpecArguments& arguments, AnyVals coordinates, u32 lanes, const Evaluator* row)
    : arguments_(arguments),
      spec_(arguments.spec),
      coordinates_(std::move(coordinates)),
      lanes_(lanes),
      row_(row),
      values_(spec_.terms.size()),
      indices_(spec_.indices.size()) {}

void Evaluator::set(u32 term, const AnyVal& value) { values_[term] = {value.to(spec_.terms[term].result_type)}; }

const AnyVals& Evaluator::value(u32 term) {
  std::vector<bool> is_missing(term + 1);
  is_missing[term] = true;
  for (u32 each = term + 1; each-- > 0;) {
    if (row_ != nullptr && !spec_.terms[each].is_per_column) values_[each] = row_->values_[each];
    if (!values_[each].empty()) is_missing[each] = false;
    if (!is_missing[each]) continue;
    for (const u32 input : spec_.terms[each].inputs) is_missing[input] = true;
  }
  for (u32 each = 0; each <= term; ++each) {
    if (is_missing[each]) values_[each] = compute(spec_.terms[each]);
  }
  return values_[term];
}

void Evaluator::prefetch() const {
  Evaluator apart = *this;
  for (const KernelSpec::Term& term : spec_.terms) {
    if (term.kind == TermKind::load)
      lang::prefetch(arguments_.buffer(term.access.parameter), apart.index(term.access.index));
  }
}

void Evaluator::load_all() {
  for (u32 each = 0; each < spec_.terms.size(); ++each) {
    if (spec_.terms[each].kind == TermKind::load && (row_ == nullptr || spec_.terms[each].is_per_column)) value(each);
  }
}

const AnyVal& Evaluator::lane_of(u32 term, u32 lane) const {
  return values_[term][values_[term].size() == 1 ? 0 : lane];
}

u32 Evaluator::lanes_of(u32 index) const {
  return lanes_ == 1 || spec_.indices[index].strides.back() == KernelSpec::kZero ? 1 : lanes_;
}

u32 Evaluator::wide_bytes(const AnySpan& span) const { return std::min(16U, lanes_ * ir::size_bytes(span.type())); }

AnyVal Evaluator::index(u32 index, u32 lane) {
  const auto& [strides, offset] = spec_.indices[index];
  const auto step = [&](const AnyVal& from, const AnyVal& count, KernelSpec::Number stride) {
    if (stride == KernelSpec::kZero) return from;
    return plus(from, stride == KernelSpec::kOne ? count : times(arguments_.number(stride), count));
  };
  std::optional<AnyVal>& first = indices_[index];
  if (!first) {
    first = arguments_.number(offset);
    for (std::size_t axis = 0; axis < coordinates_.size(); ++axis)
      first = step(*first, coordinates_[axis], strides[axis]);
  }
  return lane == 0 ? *first : step(*first, lane, strides.back());
}

AnyVals Evaluator::compute(const KernelSpec::Term& term) {
  if (term.kind == TermKind::load) return load(term.access);
  if (term.kind == TermKind::scalar) return {arguments_.scalar(term.access.parameter)};
  std::size_t lanes = term.kind == TermKind::map ? 1 : lanes_of(term.access.index);
  for (const u32 input : term.inputs) lanes = std::max(lanes, values_[input].size());
  AnyVals values;
  for (u32 lane = 0; lane < lanes; ++lane) {
    AnyVals operands;
    for (const u32 input : term.inputs) operands.push_back(lane_of(input, lane));
    const AnyVal value = term.kind == TermKind::map      ? trace_map(term.code, term.type, operands)
                         : term.kind == TermKind::gather ? gather(term, lane)
                                                         : index(term.access.index, lane);
    values.push_back(value.to(term.result_type));
  }
  return values;
}

AnyVals Evaluator::load(const KernelSpec::Access& access) {
  const AnySpan span = arguments_.buffer(access.parameter);
  const u32 lanes = lanes_of(access.index);
  const AnyVal first = index(access.index, 0);
  if (access.width == Width::wide) return span.load_wide(first, lanes);
  AnyVals values;
  if (access.width == Width::narrow) {
    for (u32 lane = 0; lane < lanes; ++lane) values.push_back(span.load(index(access.index, lane)));
    return values;
  }
  const AnyVal is_aligned = span.is_aligned(first, wide_bytes(span));
  values = span.load_wide_if(is_aligned, first, lanes);
  for (u32 lane = 0; lane < lanes; ++lane) {
    values[lane] = select(is_aligned, values[lane], span.load_if(!is_aligned, index(access.index, lane)));
  }
  return values;
}

Evaluator::Indexed Evaluator::indexed(const char* format, const KernelSpec::Access& access, u32 indices, u32 lane) {
  const AnyVal& given = lane_of(indices, lane);
  const AnyVal size = arguments_.number(access.axis_size);
  const ScalarType word = ir::size_bytes(given.type()) == 8 ? ScalarType::u64 : spec_.index_type;
  AnyVal position = given.to(word);
  if (ir::is_signed(given.type())) position = select(given < 0, plus(position, size.to(word)), position);
  const AnyVal is_in_range = position < size.to(word);
  detail::trace::assertion(is_in_range.input(), format, {given.input(), size.input()});
  const AnyVal distance = times(position.to(spec_.index_type), arguments_.number(access.axis_stride));
  return {plus(index(access.index, lane), distance), is_in_range};
}

AnyVal Evaluator::gather(const KernelSpec::Term& term, u32 lane) {
  const auto [at, is_in_range] =
      indexed("gather: index {} is outside an axis of size {}", term.access, term.inputs[0], lane);
  return arguments_.buffer(term.access.parameter).load_if(is_in_range, at);
}

void Evaluator::scatter(const KernelSpec::Store& store, u32 lane) {
  const AnySpan span = arguments_.buffer(store.access.parameter);
  const AnyVal value = lane_of(store.term, lane).to(span.type());
  const Indexed place = indexed("scatter: index {} is outside an axis of size {}", store.access, store.indices, lane);
  lang::when(place.is_in_range, [&] {
    switch (store.mode) {
      case ScatterMode::replace: span.store(place.index, value); break;
      case ScatterMode::multiply: atomic_multiply(span, place.index, value); break;
      case ScatterMode::add: atomic("atomic_add", span, place.index, {value.input()}); break;
      case ScatterMode::min: atomic("atomic_min", span, place.index, {value.input()}); break;
      case ScatterMode::max: atomic("atomic_max", span, place.index, {value.input()}); break;
    }
  });
}

void Evaluator::store(const KernelSpec::Store& store, const AnyVal& part) {
  if (store.kind == KernelSpec::StoreKind::scatter) {
    for (u32 lane = 0; lane < lanes_; ++lane) scatter(store, lane);
    return;
  }
  const KernelSpec::Access& access = store.access;
  const AnySpan span = arguments_.buffer(access.parameter);
  AnyVals values;
  for (u32 lane = 0; lane < lanes_; ++lane) values.push_back(lane_of(store.term, lane).to(span.type()));
  const AnyVal first = index(access.index, 0);
  if (store.kind == KernelSpec::StoreKind::part) return span.store(plus(first, part), values[0]);
  const auto wide = [&] { span.store_wide(first, values); };
  const auto narrow = [&] {
    for (u32 lane = 0; lane < lanes_; ++lane) span.store(index(access.index, lane), values[lane]);
  };
  if (access.width == Width::checked) return lang::when(span.is_aligned(first, wide_bytes(span)), wide, narrow);
  return access.width == Width::wide ? wide() : narrow();
}

void Evaluator::store_all(std::span<const KernelSpec::Store> stores, const std::optional<AnyVal>& condition,
                          const AnyVal& part) {
  if (stores.empty()) return;
  // Every load comes before the first store, which may replace it, and outside the branch, which would hide it.
  for (const KernelSpec::Store& each : stores) {
    value(each.term);
    if (each.kind == KernelSpec::StoreKind::scatter) value(each.indices);
    index(each.access.index, 0);
  }
  const auto all = [&] {
    for (const KernelSpec::Store& each : stores) store(each, part);
  };
  return condition ? lang::when(*condition, all) : all();
}

}  // namespace reprise::lazy
