#include "backends/cpu/codegen/llvm/accesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/codegen/llvm/across_lanes.hpp"
#include "backends/cpu/codegen/llvm/addresses.hpp"
#include "backends/cpu/codegen/llvm/prefetch.hpp"

namespace reprise::cpu::codegen {
namespace {

using Values = std::vector<Value>;

// Up to this many words apart, lanes are moved as whole vectors and shuffled. That beats a gather or a scatter.
constexpr i64 kMostWordsApart = 8;

class Access {
 public:
  Access(Lanes& lanes, const ir::Instruction& access)
      : lanes_(lanes),
        w_(lanes.writer),
        access_(access),
        addresses_(lanes, access),
        type_(addresses_.type),
        vector_type_(type_.times(lanes.width)),
        guard_(access.guard == ir::kNoValue ? w_.constant(kBool, 1) : lanes.get(access.guard)),
        mask_(w_.binary("and", lanes.mask, guard_)) {}

  Values load() {
    if (addresses_.is_own_vector()) return load_own();
    prefetch(lanes_, access_, addresses_);
    const std::optional<i64> apart = words_apart();
    if (!apart) return gather(true);
    const auto otherwise = [&] { return gather(false); };
    if (*apart == 0) return w_.choose(addresses_.stride_holds(), [&] { return load_one(); }, otherwise, Odds::likely);
    if (*apart == 1 && access_.lanes == 1 && (mask_.is_true() || has_masked_moves())) {
      return w_.choose(
          addresses_.stride_holds(), [&] { return Values{load_vector(addresses_.first(), mask_)}; }, otherwise,
          Odds::likely);
    }
    return w_.choose(is_whole(), [&] { return load_spaced(*apart); }, otherwise, Odds::likely);
  }

  void store() {
    if (addresses_.is_own_vector()) return store_own();
    prefetch(lanes_, access_, addresses_);
    const std::optional<i64> apart = words_apart();
    if (!apart) return scatter(true);
    const auto otherwise = [&] { scatter(false); };
    if (*apart == 0) return w_.if_else(addresses_.stride_holds(), [&] { store_one(); }, otherwise, Odds::likely);
    if (*apart == 1 && access_.lanes == 1 && (mask_.is_true() || has_masked_moves())) {
      return w_.if_else(
          addresses_.stride_holds(), [&] { store_vector(stored(0), addresses_.first(), mask_); }, otherwise,
          Odds::likely);
    }
    if (std::abs(*apart) != access_.lanes && !has_masked_moves()) return scatter(true);
    w_.if_else(is_whole(), [&] { store_spaced(*apart); }, otherwise, Odds::likely);
  }

 private:
  [[nodiscard]] bool has_masked_moves() const {
    return lanes_.module.has(InstructionSet::avx512) || (lanes_.module.has(InstructionSet::avx2) && type_.bits >= 32);
  }
  /// AVX2's own gather is slower than scalar loads on many CPUs.
  [[nodiscard]] bool has_gathers() const { return lanes_.module.has(InstructionSet::avx512) && type_.bits >= 32; }

  [[nodiscard]] std::optional<i64> words_apart() const {
    const std::optional<i64> stride = addresses_.stride_bytes();
    const i64 size = type_.size_bytes();
    if (stride == 0) return 0;
    if (!stride || addresses_.is_local() || addresses_.element_bytes() % size != 0) return std::nullopt;
    const i64 apart = *stride / size;
    return std::abs(apart) <= kMostWordsApart && std::abs(apart) >= access_.lanes ? std::optional(apart) : std::nullopt;
  }

  Value is_whole() {
    const Value is_full = w_.all(mask_);
    return w_.binary("and", is_full, addresses_.stride_holds());
  }
  Value any_is_active() { return guard_.is_vector() ? w_.any(mask_) : guard_; }
  Value alignment() { return w_.constant(kI32, type_.size_bytes()); }
  Value in_memory(const Value& value) { return value.type.bits == 1 ? w_.resize(value, 8) : value; }
  Value stored(u32 part) { return in_memory(lanes_.vector(access_.operands[1 + part])); }

  template <class Make>
  Values each_part(const Make& make) {
    Values values;
    for (u32 part = 0; part < access_.lanes; ++part) values.push_back(make(part));
    return values;
  }

  Value load_vector(const Value& address, const Value& mask) {
    if (mask.is_true()) return w_.load(vector_type_, address, addresses_.tag);
    return w_.call(fmt::format("llvm.masked.load.{}.p0", vector_type_.suffix()), vector_type_,
                   {address, alignment(), mask, w_.constant(vector_type_, 0)}, addresses_.tag);
  }
  void store_vector(const Value& value, const Value& address, const Value& mask) {
    if (mask.is_true()) return w_.store(value, address, addresses_.tag);
    w_.call(fmt::format("llvm.masked.store.{}.p0", vector_type_.suffix()), std::nullopt,
            {value, address, alignment(), mask}, addresses_.tag);
  }

  // ---- All lanes at one address.

  Values load_one() {
    const Value zero = w_.constant(type_, 0);
    Values values = w_.choose(
        any_is_active(),
        [&] { return each_part([&](u32 part) { return w_.load(type_, addresses_.first(part), addresses_.tag); }); },
        [&] { return Values(access_.lanes, zero); }, Odds::likely);
    if (lanes_.shapes.of(access_.result).is_uniform()) return values;
    for (Value& value : values)
      value = w_.splat(guard_.is_vector() ? w_.select(guard_, value, zero) : value, lanes_.width);
    return values;
  }

  void store_one() {
    w_.if_(
        any_is_active(),
        [&] {
          for (u32 part = 0; part < access_.lanes; ++part) {
            const Value value = in_memory(lanes_.last_of(access_.operands[1 + part], mask_));
            w_.store(value, addresses_.first(part), addresses_.tag);
          }
        },
        Odds::likely);
  }

  // ---- All lanes at one place in their own arrays, which nobody else can see.

  Values load_own() {
    const Value is_used = any_is_active();
    return each_part([&](u32 part) {
      const Value held = w_.load(vector_type_, addresses_.first_or_start(is_used, part), addresses_.tag);
      return w_.select(guard_, held, w_.constant(type_, 0));
    });
  }

  void store_own() {
    const Value is_used = any_is_active();
    for (u32 part = 0; part < access_.lanes; ++part) {
      const Value address = addresses_.first_or_start(is_used, part);
      const Value held = w_.load(vector_type_, address, addresses_.tag);
      w_.store(w_.blend(mask_, stored(part), held), address, addresses_.tag);
    }
  }

  // ---- A full vector of lanes a few words apart. Positions count words from the first lane's address.

  /// Whole elements are read, so that loads of their other fields are the same loads.
  Values load_spaced(i64 apart) {
    const i64 width = lanes_.width;
    const i64 size = type_.size_bytes();
    const i64 field = access_.offset_bytes / size;
    const i64 low = std::min<i64>(0, apart * (width - 1)) - field;
    const i64 high =
        std::max<i64>(0, apart * (width - 1)) + std::max<i64>(addresses_.element_bytes() / size - field, access_.lanes);
    const Value first = addresses_.first();
    Values parts(access_.lanes, w_.constant(vector_type_, 0));
    for (i64 next = low; next < high; next += width) {
      const i64 from = std::min(next, high - width);
      const Value chunk = w_.load(vector_type_, w_.offset(first, static_cast<u64>(from * size)), addresses_.tag);
      for (u32 part = 0; part < access_.lanes; ++part) {
        std::vector<u64> picks;
        for (i64 lane = 0; lane < width; ++lane) {
          const i64 position = lane * apart + part;
          picks.push_back(
              static_cast<u64>(position >= next && position < next + width ? width + position - from : lane));
        }
        parts[part] = w_.shuffle(parts[part], chunk, picks);
      }
    }
    return parts;
  }

  void store_spaced(i64 apart) {
    const i64 width = lanes_.width;
    const i64 low = std::min<i64>(0, apart * (width - 1));
    const Value first = addresses_.first();
    const Values parts = each_part([&](u32 part) { return stored(part); });
    for (i64 from = low; from < low + std::abs(apart) * width; from += width) {
      Value chunk = w_.constant(vector_type_, 0);
      std::vector<u64> is_written(lanes_.width);
      for (u32 part = 0; part < access_.lanes; ++part) {
        std::vector<u64> picks(lanes_.width);
        for (u32 lane = 0; lane < lanes_.width; ++lane) picks[lane] = lane;
        for (i64 lane = 0; lane < width; ++lane) {
          const auto at = static_cast<u64>(lane * apart + part - from);
          if (at >= lanes_.width) continue;
          picks[at] = static_cast<u64>(width + lane);
          is_written[at] = 1;
        }
        chunk = w_.shuffle(chunk, parts[part], picks);
      }
      const Value mask = std::abs(apart) == access_.lanes ? w_.constant(kBool, 1) : w_.constants(kBool, is_written);
      store_vector(chunk, w_.offset(first, static_cast<u64>(from * type_.size_bytes())), mask);
    }
  }

  // ---- Lanes anywhere. Where that is not usual, small code counts for more than fast code.

  Values gather(bool is_usual) {
    Value indices = addresses_.indices();
    if (has_gathers()) {
      const std::string name = fmt::format("llvm.masked.gather.{}.v{}p0", vector_type_.suffix(), lanes_.width);
      return each_part([&](u32 part) {
        return w_.call(name, vector_type_,
                       {addresses_.at_each(indices, part), alignment(), mask_, w_.constant(vector_type_, 0)},
                       addresses_.tag);
      });
    }
    const auto from_lanes = [&](const Value& mask) {
      return each_part([&](u32 part) {
        const Value start = addresses_.start(part);
        return for_each_lane(w_, {mask, {indices}, type_, is_usual}, [&](const Values& given) {
          return w_.load(type_, addresses_.at(start, given[0]), addresses_.tag);
        });
      });
    };
    if (!is_usual) return from_lanes(mask_);
    // Inactive lanes read the first element, which spares a branch for each.
    indices = w_.select(mask_, indices, w_.constant(indices.type, 0));
    const Value zeros = w_.constant(vector_type_, 0);
    Values values = w_.choose(
        any_is_active(), [&] { return from_lanes(w_.constant(mask_.type, 1)); },
        [&] { return Values(access_.lanes, zeros); }, Odds::likely);
    for (Value& value : values) value = w_.select(guard_, value, zeros);
    return values;
  }

  void scatter(bool is_usual) {
    Values inputs = each_part([&](u32 part) { return stored(part); });
    const Value indices = addresses_.indices();
    // On some CPUs a scatter takes four times as long as the stores that it stands for.
    if (has_gathers() && access_.lanes == 1 && !(is_usual && mask_.is_true())) {
      w_.call(fmt::format("llvm.masked.scatter.{}.v{}p0", vector_type_.suffix(), lanes_.width), std::nullopt,
              {inputs[0], addresses_.at_each(indices, 0), alignment(), mask_}, addresses_.tag);
      return;
    }
    inputs.push_back(indices);
    const Values starts = each_part([&](u32 part) { return addresses_.start(part); });
    for_each_lane(w_, {.mask = mask_, .inputs = inputs, .unrolls = is_usual && mask_.is_true()},
                  [&](const Values& given) {
                    for (u32 part = 0; part < access_.lanes; ++part)
                      w_.store(given[part], addresses_.at(starts[part], given.back()), addresses_.tag);
                    return Value{};
                  });
  }

  Lanes& lanes_;
  Writer& w_;
  const ir::Instruction& access_;
  Addresses addresses_;
  Type type_;
  Type vector_type_;
  Value guard_;
  Value mask_;
};

}  // namespace

void write_load(Lanes& lanes, const ir::Instruction& load) {
  Writer& w = lanes.writer;
  const bool is_on_stack = lanes.module.plan.storage.arrays[load.target].stack_bytes != 0;
  const Values values = Access(lanes, load).load();
  for (u32 part = 0; part < load.lanes; ++part) {
    // LLVM may take an unwritten word for one index where it is checked, and for another where it is used.
    const Value value = is_on_stack ? w.emit(values[part].type, "freeze " + values[part].typed()) : values[part];
    lanes.define(load.result + part, load.type == ScalarType::boolean ? w.compare("ne", value, 0) : value);
  }
}

void write_store(Lanes& lanes, const ir::Instruction& store) { Access(lanes, store).store(); }

}  // namespace reprise::cpu::codegen
