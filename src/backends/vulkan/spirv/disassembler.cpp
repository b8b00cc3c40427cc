#include "backends/vulkan/spirv/disassembler.hpp"

#include <fmt/core.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "backends/vulkan/spirv/matrices.hpp"

namespace reprise::vulkan {
namespace {

struct Name {
  u32 value;
  std::string_view text;
  /// For an opcode, a letter for each operand, of which the last repeats. See `operand_text`.
  std::string_view operands = "t=i";
};

#define NAMED(prefix, name, ...) \
  Name { prefix##name, #name __VA_OPT__(, ) __VA_ARGS__ }
// clang-format off
constexpr Name kOpcodes[] = {
    NAMED(spv::Op, Branch, "i"), NAMED(spv::Op, BranchConditional, "i"), NAMED(spv::Op, Capability, "c"),
    NAMED(spv::Op, CompositeExtract, "t=in"), NAMED(spv::Op, Constant, "t=v"), NAMED(spv::Op, ControlBarrier, "i"),
    NAMED(spv::Op, Decorate, "idn"), NAMED(spv::Op, EntryPoint, "kisi"), NAMED(spv::Op, ExecutionMode, "imn"),
    NAMED(spv::Op, ExtInst, "t=ixi"), NAMED(spv::Op, ExtInstImport, "=s"), NAMED(spv::Op, Extension, "s"),
    NAMED(spv::Op, Function, "t=oi"), NAMED(spv::Op, FunctionEnd, ""),
    NAMED(spv::Op, GroupNonUniformBitwiseAnd, "t=iri"), NAMED(spv::Op, GroupNonUniformBitwiseOr, "t=iri"),
    NAMED(spv::Op, GroupNonUniformBitwiseXor, "t=iri"), NAMED(spv::Op, GroupNonUniformFAdd, "t=iri"),
    NAMED(spv::Op, GroupNonUniformFMul, "t=iri"), NAMED(spv::Op, GroupNonUniformIAdd, "t=iri"),
    NAMED(spv::Op, GroupNonUniformIMul, "t=iri"), NAMED(spv::Op, GroupNonUniformSMax, "t=iri"),
    NAMED(spv::Op, GroupNonUniformSMin, "t=iri"), NAMED(spv::Op, GroupNonUniformUMax, "t=iri"),
    NAMED(spv::Op, GroupNonUniformUMin, "t=iri"), NAMED(spv::Op, Label, "="), NAMED(spv::Op, Load, "t=iln"),
    NAMED(spv::Op, LoopMerge, "iio"), NAMED(spv::Op, MemberDecorate, "indn"), NAMED(spv::Op, MemoryBarrier, "i"),
    NAMED(spv::Op, MemoryModel, "ag"), NAMED(spv::Op, Return, ""), NAMED(spv::Op, SelectionMerge, "io"),
    NAMED(spv::Op, Store, "iiln"), NAMED(spv::Op, TypeArray, "=i"), NAMED(spv::Op, TypeBool, "="),
    NAMED(spv::Op, TypeFloat, "=nf"), NAMED(spv::Op, TypeFunction, "=i"), NAMED(spv::Op, TypeInt, "=n"),
    NAMED(spv::Op, TypePointer, "=pi"), NAMED(spv::Op, TypeStruct, "=i"), NAMED(spv::Op, TypeVector, "=in"),
    NAMED(spv::Op, TypeVoid, "="), NAMED(spv::Op, Variable, "t=pi"), NAMED(spv::Op, VectorShuffle, "t=iin"),
    NAMED(spv::Op, Line, "in"), NAMED(spv::Op, Name, "is"), NAMED(spv::Op, String, "=s"),
    NAMED(spv::Op, AccessChain), NAMED(spv::Op, AtomicAnd), NAMED(spv::Op, AtomicCompareExchange),
    NAMED(spv::Op, AtomicExchange), NAMED(spv::Op, AtomicFAddEXT), NAMED(spv::Op, AtomicIAdd),
    NAMED(spv::Op, AtomicLoad), NAMED(spv::Op, AtomicOr), NAMED(spv::Op, AtomicSMax), NAMED(spv::Op, AtomicSMin),
    NAMED(spv::Op, AtomicUMax), NAMED(spv::Op, AtomicUMin), NAMED(spv::Op, AtomicXor), NAMED(spv::Op, BitCount),
    NAMED(spv::Op, BitReverse), NAMED(spv::Op, Bitcast), NAMED(spv::Op, BitwiseAnd), NAMED(spv::Op, BitwiseOr),
    NAMED(spv::Op, BitwiseXor), NAMED(spv::Op, CompositeConstruct), NAMED(spv::Op, ConstantFalse),
    NAMED(spv::Op, ConstantNull), NAMED(spv::Op, ConstantTrue), NAMED(spv::Op, ConvertFToS),
    NAMED(spv::Op, ConvertFToU), NAMED(spv::Op, ConvertSToF), NAMED(spv::Op, ConvertUToF),
    NAMED(spv::Op, ConvertUToPtr), NAMED(spv::Op, FAdd), NAMED(spv::Op, FConvert), NAMED(spv::Op, FDiv),
    NAMED(spv::Op, FMul), NAMED(spv::Op, FOrdEqual), NAMED(spv::Op, FOrdLessThan),
    NAMED(spv::Op, FOrdLessThanEqual), NAMED(spv::Op, FSub), NAMED(spv::Op, FUnordNotEqual),
    NAMED(spv::Op, GroupNonUniformBallot), NAMED(spv::Op, GroupNonUniformShuffle), NAMED(spv::Op, IAdd),
    NAMED(spv::Op, IEqual), NAMED(spv::Op, IMul), NAMED(spv::Op, INotEqual), NAMED(spv::Op, ISub),
    NAMED(spv::Op, LogicalAnd), NAMED(spv::Op, LogicalEqual), NAMED(spv::Op, LogicalNot),
    NAMED(spv::Op, LogicalNotEqual), NAMED(spv::Op, LogicalOr), NAMED(spv::Op, Not), NAMED(spv::Op, Phi),
    NAMED(spv::Op, SConvert), NAMED(spv::Op, SDiv), NAMED(spv::Op, SLessThan), NAMED(spv::Op, SLessThanEqual),
    NAMED(spv::Op, SMulExtended), NAMED(spv::Op, SNegate), NAMED(spv::Op, Select), NAMED(spv::Op, ShiftLeftLogical),
    NAMED(spv::Op, ShiftRightArithmetic), NAMED(spv::Op, ShiftRightLogical), NAMED(spv::Op, UConvert),
    NAMED(spv::Op, UDiv), NAMED(spv::Op, ULessThan), NAMED(spv::Op, ULessThanEqual), NAMED(spv::Op, UMod),
    NAMED(spv::Op, UMulExtended), NAMED(spv::Op, ConstantComposite), NAMED(spv::Op, CompositeInsert, "t=iin"),
    NAMED(kOp, TypeCooperativeMatrixKHR, "=i"), NAMED(kOp, CooperativeMatrixLoadKHR, "t=iiil"),
    NAMED(kOp, CooperativeMatrixMulAddKHR)};
constexpr Name kCapabilities[] = {
    NAMED(spv::Capability, AtomicFloat32AddEXT), NAMED(spv::Capability, AtomicFloat64AddEXT),
    NAMED(spv::Capability, DenormPreserve), NAMED(spv::Capability, Float16), NAMED(spv::Capability, Float64),
    NAMED(spv::Capability, GroupNonUniform), NAMED(spv::Capability, GroupNonUniformArithmetic),
    NAMED(spv::Capability, GroupNonUniformBallot), NAMED(spv::Capability, GroupNonUniformShuffle),
    NAMED(spv::Capability, Int16), NAMED(spv::Capability, Int64), NAMED(spv::Capability, Int64Atomics),
    NAMED(spv::Capability, Int8), NAMED(spv::Capability, PhysicalStorageBufferAddresses),
    NAMED(spv::Capability, RoundingModeRTE), NAMED(spv::Capability, Shader),
    NAMED(spv::Capability, SignedZeroInfNanPreserve), NAMED(spv::Capability, StorageBuffer16BitAccess),
    NAMED(spv::Capability, StorageBuffer8BitAccess), NAMED(spv::Capability, VulkanMemoryModel),
    NAMED(kCapability, CooperativeMatrixKHR), NAMED(kCapability, BFloat16TypeKHR),
    NAMED(kCapability, BFloat16CooperativeMatrixKHR)};
constexpr Name kModes[] = {
    NAMED(spv::ExecutionMode, DenormPreserve), NAMED(spv::ExecutionMode, LocalSize),
    NAMED(spv::ExecutionMode, RoundingModeRTE), NAMED(spv::ExecutionMode, SignedZeroInfNanPreserve),
    NAMED(spv::ExecutionMode, SubgroupUniformControlFlowKHR)};
constexpr Name kDecorations[] = {
    NAMED(spv::Decoration, Block), NAMED(spv::Decoration, BuiltIn), NAMED(spv::Decoration, Coherent),
    NAMED(spv::Decoration, NoContraction), NAMED(spv::Decoration, NonWritable), NAMED(spv::Decoration, Offset)};
constexpr Name kBuiltIns[] = {
    NAMED(spv::BuiltIn, LocalInvocationId), NAMED(spv::BuiltIn, SubgroupId),
    NAMED(spv::BuiltIn, SubgroupLocalInvocationId), NAMED(spv::BuiltIn, WorkgroupId)};
constexpr Name kStorageClasses[] = {
    NAMED(spv::StorageClass, Function), NAMED(spv::StorageClass, Input),
    NAMED(spv::StorageClass, PhysicalStorageBuffer), NAMED(spv::StorageClass, PushConstant),
    NAMED(spv::StorageClass, Workgroup)};
constexpr Name kGroupOperations[] = {
    NAMED(spv::GroupOperation, ExclusiveScan), NAMED(spv::GroupOperation, InclusiveScan),
    NAMED(spv::GroupOperation, Reduce)};
constexpr Name kFunctions[] = {
    NAMED(GLSLstd450, Ceil), NAMED(GLSLstd450, Cos), NAMED(GLSLstd450, Exp), NAMED(GLSLstd450, Exp2),
    NAMED(GLSLstd450, FindILsb), NAMED(GLSLstd450, FindUMsb), NAMED(GLSLstd450, Floor), NAMED(GLSLstd450, Fma),
    NAMED(GLSLstd450, InverseSqrt), NAMED(GLSLstd450, Log), NAMED(GLSLstd450, Log2), NAMED(GLSLstd450, RoundEven),
    NAMED(GLSLstd450, SAbs), NAMED(GLSLstd450, SMax), NAMED(GLSLstd450, SMin), NAMED(GLSLstd450, Sin),
    NAMED(GLSLstd450, Sqrt), NAMED(GLSLstd450, Trunc), NAMED(GLSLstd450, UMax), NAMED(GLSLstd450, UMin)};
// clang-format on
#undef NAMED

const Name* find(std::span<const Name> names, u32 value) {
  const auto name = std::ranges::find(names, value, &Name::value);
  return name == names.end() ? nullptr : &*name;
}

/// The assembler takes `!` and a number for any word.
std::string name_of(std::span<const Name> names, u32 value) {
  const Name* name = find(names, value);
  return name != nullptr ? std::string(name->text) : fmt::format("!{}", value);
}

std::string operand_text(char kind, u32 word) {
  switch (kind) {
    case 'n': return std::to_string(word);
    case 'c': return name_of(kCapabilities, word);
    case 'm': return name_of(kModes, word);
    case 'd': return name_of(kDecorations, word);
    case 'b': return name_of(kBuiltIns, word);
    case 'p': return name_of(kStorageClasses, word);
    case 'r': return name_of(kGroupOperations, word);
    case 'x': return name_of(kFunctions, word);
    case 'g': return word == spv::MemoryModelVulkan ? "Vulkan" : "GLSL450";
    case 'l':
      return word == spv::MemoryAccessAlignedMask             ? "Aligned"
             : word == spv::MemoryAccessNonPrivatePointerMask ? "NonPrivatePointer"
                                                              : "Aligned|NonPrivatePointer";
    // We write only one value of each of these.
    case 'f': return "BFloat16KHR";
    case 'a': return "PhysicalStorageBuffer64";
    case 'k': return "GLCompute";
    case 'o': return "None";
    default: return fmt::format("%{}", word);
  }
}

std::string constant_text(std::span<const u32> words, bool is_float) {
  const bool is_wide = words.size() == 2;
  const u64 bits = is_wide ? words[0] | u64{words[1]} << 32U : words[0];
  if (!is_float) return std::to_string(bits);
  const f64 value = is_wide ? std::bit_cast<f64>(bits) : std::bit_cast<f32>(words[0]);
  if (std::isfinite(value)) return is_wide ? fmt::format("{}", value) : fmt::format("{}", static_cast<f32>(value));
  // Infinities and NaN are written as if their exponent were an ordinary one.
  const char* sign = std::signbit(value) ? "-" : "";
  return is_wide ? fmt::format("{}0x1.{:013x}p+1024", sign, bits << 12U >> 12U)
                 : fmt::format("{}0x1.{:06x}p+128", sign, words[0] << 9U >> 8U);
}

std::string in_quotes(std::string_view literal) {
  std::string text = "\"";
  for (const char letter : literal) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

std::string instruction_text(u32 opcode, std::span<const u32> words, const Words& float_types) {
  const Name* name = find(kOpcodes, opcode);
  std::string_view kinds = name != nullptr ? name->operands : "n";
  if (opcode == spv::OpDecorate && words[1] == spv::DecorationBuiltIn) kinds = "idb";
  std::string result;
  std::string text = "Op" + name_of(kOpcodes, opcode);
  for (std::size_t at = 0, operand = 0; at < words.size(); ++operand) {
    const char kind = kinds[std::min(operand, kinds.size() - 1)];
    if (kind == '=') {
      result = fmt::format("%{} = ", words[at++]);
    } else if (kind == 's') {
      const std::string_view literal(reinterpret_cast<const char*>(&words[at]));
      text += " " + in_quotes(literal);
      at += literal.size() / 4 + 1;
    } else if (kind == 'v') {
      text += " " + constant_text(words.subspan(at), std::ranges::count(float_types, words[0]) != 0);
      at = words.size();
    } else {
      text += " " + operand_text(kind, words[at++]);
    }
  }
  return fmt::format("{:>10}{}\n", result, text);
}

}  // namespace

std::string disassemble(const Words& module) {
  constexpr std::size_t kHeaderWords = 5;
  std::string text = "; SPIR-V 1.5\n";
  Words float_types;
  for (std::size_t at = kHeaderWords; at < module.size(); at += module[at] >> spv::WordCountShift) {
    const u32 opcode = module[at] & spv::OpCodeMask;
    if (opcode == spv::OpTypeFloat) float_types.push_back(module[at + 1]);
    const std::span operands = std::span(module).subspan(at + 1, (module[at] >> spv::WordCountShift) - 1);
    text += instruction_text(opcode, operands, float_types);
  }
  return text;
}

}  // namespace reprise::vulkan
