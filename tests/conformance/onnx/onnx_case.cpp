#include "conformance/onnx/onnx_case.hpp"

#include <bit>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "ir/types.hpp"

namespace reprise::test {
namespace {

/// A field of a Protocol Buffers message: a number or, with the wire type for that, bytes.
struct Field {
  u64 number = 0;
  std::string bytes;
};

/// The fields by their tags, which below are those of onnx.proto.
class ProtoMessage {
 public:
  explicit ProtoMessage(std::string_view rest) {
    const auto take = [&](u64 count) {
      if (count > rest.size()) throw std::runtime_error("a message is cut short");
      return std::exchange(rest, rest.substr(count)).substr(0, count);
    };
    const auto varint = [&] {
      u64 value = 0;
      for (u32 shift = 0; shift < 64; shift += 7) {
        const auto byte = static_cast<u8>(take(1).front());
        value |= u64{byte & 0x7FU} << shift;
        if (byte < 0x80) break;
      }
      return value;
    };
    while (!rest.empty()) {
      const u64 key = varint();
      Field& field = fields_[key / 8].emplace_back();
      switch (key % 8) {
        case 0: field.number = varint(); break;
        case 2: field.bytes = take(varint()); break;
        case 5: std::memcpy(&field.number, take(4).data(), 4); break;
        default: throw std::runtime_error("a field has a wire type that no case uses");
      }
    }
  }

  const std::vector<Field>& all(u64 tag) { return fields_[tag]; }
  Field one(u64 tag) { return all(tag).empty() ? Field() : all(tag).front(); }

 private:
  std::map<u64, std::vector<Field>> fields_;
};

ProtoMessage read_message(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return ProtoMessage(bytes.str());
}

// The files are numbered without the names that are empty.
std::map<std::size_t, Array> read_arrays(const std::vector<Field>& names, const std::string& stem) {
  constexpr u64 kDims = 1, kDataType = 2, kRawData = 9;
  std::map<std::size_t, Array> arrays;
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (names[position].bytes.empty()) continue;
    ProtoMessage stored = read_message(stem + std::to_string(arrays.size()) + ".pb");
    Array& array = arrays[position];
    array.type = type_from_onnx(static_cast<i64>(stored.one(kDataType).number));
    for (const Field& size : stored.all(kDims)) array.shape.push_back(static_cast<i64>(size.number));
    array.bytes = stored.one(kRawData).bytes;
    if (array.bytes.size() != array.size() * ir::size_bytes(array.type))
      throw std::runtime_error(stem + " lacks raw data");
  }
  return arrays;
}

}  // namespace

std::size_t Array::size() const {
  std::size_t count = 1;
  for (const i64 size : shape) count *= static_cast<std::size_t>(size);
  return count;
}

long double Array::at(std::size_t index) const {
  u64 bits = 0;
  std::memcpy(&bits, &bytes.at(index * ir::size_bytes(type)), ir::size_bytes(type));
  if (ir::is_float(type)) return ir::float_value(bits, type);
  return ir::is_signed(type) ? static_cast<long double>(ir::sign_extend(bits, type)) : static_cast<long double>(bits);
}

ScalarType type_from_onnx(i64 code) {
  using S = ScalarType;
  const std::map<i64, S> types{{1, S::f32},  {2, S::u8},   {3, S::i8},      {4, S::u16},  {5, S::i16},
                               {6, S::i32},  {7, S::i64},  {9, S::boolean}, {10, S::f16}, {11, S::f64},
                               {12, S::u32}, {13, S::u64}, {16, S::bf16}};
  return types.at(code);
}

OnnxCase read_case(const std::filesystem::path& folder) {
  constexpr u64 kGraph = 7, kNode = 1, kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5;
  constexpr u64 kName = 1, kFloat = 2, kInt = 3, kString = 4, kInts = 8;
  ProtoMessage node(ProtoMessage(read_message(folder / "model.onnx").one(kGraph).bytes).one(kNode).bytes);
  OnnxCase result{.name = folder.filename(),
                  .op = node.one(kOpType).bytes,
                  .inputs = read_arrays(node.all(kInput), folder / "test_data_set_0/input_"),
                  .outputs = read_arrays(node.all(kOutput), folder / "test_data_set_0/output_")};
  for (const Field& field : node.all(kAttribute)) {
    ProtoMessage stored(field.bytes);
    Attribute& attribute = result.attributes[stored.one(kName).bytes];
    attribute.real = std::bit_cast<f32>(static_cast<u32>(stored.one(kFloat).number));
    attribute.text = stored.one(kString).bytes;
    for (const u64 tag : {kInt, kInts}) {
      for (const Field& integer : stored.all(tag)) attribute.integers.push_back(static_cast<i64>(integer.number));
    }
  }
  return result;
}

}  // namespace reprise::test
