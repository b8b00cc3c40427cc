#include "collective/notice.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <new>

namespace reprise::collective {

const char* name_of(Call call) {
  constexpr std::array kNames{"a step on the host", "all_reduce", "reduce_scatter", "all_gather",
                              "all_to_all",         "broadcast",  "send",           "receive"};
  return kNames.at(static_cast<std::size_t>(call));
}

const char* name_of(Combine combine) {
  constexpr std::array kNames{"add", "multiply", "min", "max", "bit_and", "bit_or", "bit_xor"};
  const auto index = static_cast<std::size_t>(combine);
  return index < kNames.size() ? kNames[index] : "an unknown one";
}

std::string to_string(const Intent& intent) {
  if (intent.call == Call::host_step) return name_of(intent.call);
  std::string text = name_of(intent.call);
  if (intent.call == Call::all_reduce || intent.call == Call::reduce_scatter) {
    text += fmt::format(" ({})", name_of(intent.combine));
  }
  if (intent.call == Call::broadcast) text += fmt::format(" from rank {}", intent.root);
  return fmt::format("{} of {} {}", text, intent.count, to_string(intent.type));
}

void Notice::attempt(Trouble kind, detail::FunctionRef<void()> step) {
  if (cause) return;
  try {
    return step();
  } catch (const Error& error) {
    cause = error;
  } catch (const std::bad_alloc&) {
    cause = Error(ErrorCode::out_of_memory, "the host is out of memory");
  }
  trouble = kind;
}

NoticeHeader::NoticeHeader(const Notice& notice)
    : intent(notice.intent),
      trouble(notice.trouble),
      code(notice.cause ? notice.cause->code() : ErrorCode::invalid_state),
      text_bytes(notice.cause ? std::strlen(notice.cause->what()) : 0) {}

Notice NoticeHeader::with_text(std::string text) const {
  return {intent, trouble, trouble <= Trouble::doubt ? std::nullopt : std::optional(Error(code, std::move(text)))};
}

std::string pack(std::span<const Notice> notices) {
  std::string bytes;
  for (const Notice& notice : notices) {
    const NoticeHeader header(notice);
    bytes.append(reinterpret_cast<const char*>(&header), sizeof(header));
    if (notice.cause) bytes += notice.cause->what();
  }
  return bytes;
}

std::vector<Notice> unpack(std::string_view bytes) {
  std::vector<Notice> notices;
  for (NoticeHeader header; bytes.size() >= sizeof(header); bytes = bytes.substr(sizeof(header) + header.text_bytes)) {
    std::memcpy(&header, bytes.data(), sizeof(header));
    notices.push_back(header.with_text(std::string(bytes.substr(sizeof(header), header.text_bytes))));
  }
  return notices;
}

Error cause_on_rank(const char* call, u32 rank, const Notice& notice) {
  const Error& cause = notice.cause.value();
  const char* what = notice.trouble == Trouble::marked ? "its input was never computed: " : "";
  return {cause.code(), fmt::format("{}: on rank {}: {}{}", call, rank, what, cause.what()), cause.argument(),
          cause.expected(), cause.received()};
}

}  // namespace reprise::collective
