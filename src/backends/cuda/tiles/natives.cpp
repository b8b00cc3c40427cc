#include "backends/cuda/tiles/natives.hpp"

#include <fmt/core.h>

namespace reprise::cuda {
namespace {

using ir::Instruction;
using Kind = Native::Kind;

/// `count` texts between commas, which `pattern` makes of the numbers from `first` on.
std::string listed(fmt::format_string<u32> pattern, u32 first, u32 count) {
  std::string text;
  for (u32 number = first; number < first + count; ++number) {
    text += (number == first ? "" : ", ") + fmt::format(pattern, u32{number});
  }
  return text;
}

std::string statement(std::string_view assembly) {
  return fmt::format(R"(asm volatile("{}" ::: "memory"); )", assembly);
}

class NativeWriter {
 public:
  NativeWriter(const Instruction& instruction, const ir::Kernel& kernel, Names& names)
      : instruction_(instruction), native_(Native::of(instruction)), kernel_(kernel), names_(names) {}

  std::string write() {
    switch (native_.kind) {
      case Kind::copy: return copy();
      case Kind::load_fragments:
        return fmt::format(
            R"(u32 {}; asm volatile("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {{%0, %1, %2, %3}}, [%4];" : {} : "r"({}));)",
            results("v{}"), native_.a_is_turned ? ".trans" : "", results(R"("=r"(v{}))"), shared_address());
      case Kind::multiply:
        return on_sums(fmt::format("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 {{%0, %1, %2, %3}}, "
                                   "{{%4, %5, %6, %7}}, {{%8, %9}}, {{%0, %1, %2, %3}};",
                                   ir::name_of(native_.type))) +
               pins();
      case Kind::pack:
        return fmt::format(
            R"(u32 v{0}; asm volatile("cvt.rn.{1}x2.f32 %0, %2, %1;" : "=r"(v{0}) : "f"(v{2}), "f"(v{3}));)",
            instruction_.result, ir::name_of(native_.type), instruction_.operands[0], instruction_.operands[1]);
      case Kind::describe: return fmt::format("const u64 {} = {} >> 4 & 0x3fff;", results("v{}"), shared_address());
      case Kind::begin_warp_group: return sums() + pins() + statement("wgmma.fence.sync.aligned;");
      case Kind::multiply_in_warp_group: return multiply_in_warp_group();
      case Kind::end_warp_group: return statement("wgmma.commit_group.sync.aligned;");
      case Kind::wait_for_warp_group: return sums() + statement("wgmma.wait_group.sync.aligned 0;") + pins();
      case Kind::wait_for_earlier_products: return sums() + statement("wgmma.wait_group.sync.aligned 1;") + pins();
      case Kind::describe_source:
        return fmt::format("bulk.describe<{}, {}, {}>({}, v{}, v{}, v{});", native_.rows, panel_width(native_.columns),
                           native_.columns / panel_width(native_.columns), instruction_.offset_bytes,
                           instruction_.operands[0], instruction_.operands[1], instruction_.operands[2]);
      case Kind::publish_sources:
        return fmt::format("bulk.publish({}, {});", instruction_.offset_bytes, instruction_.target);
      case Kind::bulk_copy:
        return fmt::format("bulk.copy({}, {}, v{}, {});", instruction_.offset_bytes, shared_address(),
                           instruction_.operands[1], 2 * native_.rows * native_.columns);
      case Kind::await_bulk_copies: return fmt::format("bulk.await({});", instruction_.offset_bytes);
      case Kind::publish_to_warp_groups: break;
    }
    return statement("fence.proxy.async.shared::cta;");
  }

 private:
  [[nodiscard]] std::string results(fmt::format_string<u32> pattern) const {
    return listed(pattern, instruction_.result, instruction_.lanes);
  }

  std::string shared_address() {
    return fmt::format("(u32(__cvta_generic_to_shared({})) + v{} * {})", names_.memory(instruction_.target),
                       instruction_.operands[0], kernel_.memories[instruction_.target].element.size_bytes);
  }

  std::string copy() {
    const std::vector<ir::ValueId>& operands = instruction_.operands;
    const u32 source = instruction_.offset_bytes;
    return fmt::format(
        R"({}asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" :: "r"({}), "l"({} + v{} * {}ull), "r"({}));)",
        instruction_.guard == ir::kNoValue ? "" : fmt::format("if (v{}) ", instruction_.guard), shared_address(),
        names_.word(kernel_.memories[source].parameter, 0), operands[1], kernel_.memories[source].element.size_bytes,
        operands.size() == 2 ? "16" : fmt::format("v{} ? 16 : 0", operands[2]));
  }

  [[nodiscard]] std::string multiply_in_warp_group() const {
    const u32 lanes = instruction_.lanes;
    const std::string operands = input_count() == 2
                                     ? fmt::format("{}, 1, 1, 1, {:d}", listed("%{}", lanes, 2), native_.a_is_turned)
                                     : fmt::format("{{{}}}, %{}, 1, 1, 1", listed("%{}", lanes, 4), lanes + 4);
    return on_sums(fmt::format("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {{{2}}}, {3}, {4:d};", 2 * lanes,
                               ir::name_of(native_.type), listed("%{}", 0, lanes), operands, native_.b_is_turned));
  }

  [[nodiscard]] std::size_t input_count() const { return instruction_.operands.size() - instruction_.lanes; }

  /// Declares the results as copies of the last operands, to be updated in place.
  [[nodiscard]] std::string sums() const {
    std::string text;
    for (u32 lane = 0; lane < instruction_.lanes; ++lane) {
      text += fmt::format("{} v{} = v{}", lane == 0 ? "f32" : ",", instruction_.result + lane,
                          instruction_.operands[input_count() + lane]);
    }
    return text + "; ";
  }

  /// Keeps the compiler from moving any use of the sums across this point. Each has a statement of its own, and
  /// one follows every product: NVRTC 13.0 never finishes if the results of a product go straight round a loop.
  [[nodiscard]] std::string pins() const { return fmt::format("pin({}); ", results("v{}")); }

  /// The operands before the sums are inputs.
  [[nodiscard]] std::string on_sums(const std::string& assembly) const {
    std::string inputs;
    for (const ir::ValueId operand : std::span(instruction_.operands).first(input_count())) {
      const char constraint = kernel_.value_types[operand] == ScalarType::u64 ? 'l' : 'r';
      inputs += fmt::format(R"({}"{}"(v{}))", inputs.empty() ? "" : ", ", constraint, operand);
    }
    return fmt::format(R"({}asm volatile("{}" : {} : {}); )", sums(), assembly, results(R"("+f"(v{}))"), inputs);
  }

  const Instruction& instruction_;
  Native native_;
  const ir::Kernel& kernel_;
  Names& names_;
};

}  // namespace

Native Native::of(const Instruction& instruction) {
  const u64 bits = instruction.immediate;
  return {static_cast<Kind>(bits & 0xffU), static_cast<ScalarType>(bits >> 8U & 0xffU),
          (bits >> 16U & 1U) != 0,         (bits >> 17U & 1U) != 0,
          static_cast<u16>(bits >> 32U),   static_cast<u16>(bits >> 48U)};
}

u64 Native::immediate() const {
  return static_cast<u64>(kind) | static_cast<u64>(type) << 8U | u64{a_is_turned} << 16U | u64{b_is_turned} << 17U |
         u64{rows} << 32U | u64{columns} << 48U;
}

std::string native_code(const Instruction& instruction, const ir::Kernel& kernel, Names& names) {
  if (instruction.op == ir::Op::native) return NativeWriter(instruction, kernel, names).write();
  return statement(fmt::format("cp.async.commit_group; cp.async.wait_group {};", instruction.immediate));
}

}  // namespace reprise::cuda
