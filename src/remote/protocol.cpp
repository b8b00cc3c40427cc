#include "remote/protocol.hpp"

namespace reprise::detail::remote {
namespace {

// An error may quote a kernel's name or a compiler's log, and must still fit a message.
constexpr std::size_t kMaxErrorTextBytes = kibibytes(128);

template <class Root>
const Root& verified(Bytes message) {
  flatbuffers::Verifier verifier(reinterpret_cast<const u8*>(message.data()), message.size());
  demand(message.size() >= 2 * sizeof(u32) && verifier.VerifyBuffer<Root>(nullptr), "a message is malformed");
  return *flatbuffers::GetRoot<Root>(message.data());
}

ErrorCode code_named(std::string_view name) {
  for (auto code = ErrorCode::invalid_argument; code <= ErrorCode::bad_file;
       code = static_cast<ErrorCode>(static_cast<int>(code) + 1)) {
    if (to_string(code) == name) return code;
  }
  throw Violation("an error has an unknown code");
}

}  // namespace

const protocol::Batch& verified_batch(Bytes message) { return verified<protocol::Batch>(message); }
const protocol::Reply& verified_reply(Bytes message) { return verified<protocol::Reply>(message); }

flatbuffers::Offset<protocol::Refusal> write_error(Builder& builder, const Error& error) {
  const auto text = [&](std::string_view whole) {
    return builder.CreateString(std::string(whole.substr(0, kMaxErrorTextBytes)));
  };
  return protocol::CreateRefusal(builder, text(to_string(error.code())), text(error.what()), text(error.argument()),
                                 text(error.expected()), text(error.received()));
}

Error read_error(const protocol::Refusal& refusal) {
  return {code_named(refusal.code()->str()), refusal.message()->str(), refusal.argument()->str(),
          refusal.expected()->str(), refusal.received()->str()};
}

flatbuffers::Offset<protocol::Opened> write_grant(Builder& builder, const Grant& grant) {
  // This stops compiling when `DeviceInfo` gains a field that the schema lacks.
  const auto& [name, description, driver, kind, memory_bytes, max_buffer_bytes, max_shared_bytes, max_group_size,
               subgroup_size, compute_units, groups_make_progress, flushes_subnormals, has_f64, has_f16_tiles,
               has_bf16_tiles, preferred_loads_in_flight] = grant.info;
  return protocol::CreateOpenedDirect(
      builder, name.c_str(), description.c_str(), driver.c_str(), static_cast<u8>(kind), memory_bytes, max_buffer_bytes,
      max_shared_bytes, max_group_size, subgroup_size, compute_units, groups_make_progress, flushes_subnormals, has_f64,
      has_f16_tiles, has_bf16_tiles, grant.checks_memory, grant.cache_bytes, preferred_loads_in_flight);
}

Grant read_grant(const protocol::Opened& opened) {
  demand(opened.kind() <= static_cast<u8>(DeviceKind::software), "the device is of an unknown kind");
  demand(opened.max_buffer_bytes() <= kMaxAllocationBytes, "the device's largest buffer is past what a place holds");
  return {.info = {.name = opened.name()->str(),
                   .description = opened.description()->str(),
                   .driver = opened.driver()->str(),
                   .kind = static_cast<DeviceKind>(opened.kind()),
                   .memory_bytes = opened.memory_bytes(),
                   .max_buffer_bytes = opened.max_buffer_bytes(),
                   .max_shared_bytes = opened.max_shared_bytes(),
                   .max_group_size = opened.max_group_size(),
                   .subgroup_size = opened.subgroup_size(),
                   .compute_units = opened.compute_units(),
                   .groups_make_progress = opened.groups_make_progress(),
                   .flushes_subnormals = opened.flushes_subnormals(),
                   .has_f64 = opened.has_f64(),
                   .has_f16_tiles = opened.has_f16_tiles(),
                   .has_bf16_tiles = opened.has_bf16_tiles(),
                   .preferred_loads_in_flight = opened.preferred_loads_in_flight()},
          .checks_memory = opened.checks_memory(),
          .cache_bytes = opened.cache_bytes()};
}

}  // namespace reprise::detail::remote
