// The few calls of NCCL 2.10 and later that this needs are declared here, and loaded at run time.

#include "collective/nccl_carrier.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <string>

#include "base/environment.hpp"

namespace reprise::collective {
namespace {

using Handle = struct OpaqueNccl*;
using CardId = std::array<char, 16>;

struct UniqueId {
  std::array<char, 128> bytes;
};

enum class DataType : int { int8, uint8, int32, uint32, int64, uint64, float16, float32, float64, bfloat16 };
enum class Operation : int { sum, product, max, min };

/// Never closed, since it leaves threads behind.
class Library {
 public:
  Library(const char* name, const char* remedy) : name_(name), handle_(dlopen(name, RTLD_NOW)) {
    if (handle_ == nullptr) throw Error(ErrorCode::unsupported, fmt::format("{}; {}", dlerror(), remedy));
  }

  template <class Function>
  void find(Function& function, const char* symbol) const {
    function = reinterpret_cast<Function>(dlsym(handle_, symbol));
    if (function == nullptr) throw Error(ErrorCode::unsupported, fmt::format("{} lacks {}", name_, symbol));
  }

 private:
  const char* name_;
  void* handle_;
};

struct Nccl {
  Nccl() {
    const std::string chosen = detail::environment_variable("REPRISE_NCCL");
    const Library library(chosen.empty() ? "libnccl.so.2" : chosen.c_str(),
                          "install NCCL, or set REPRISE_NCCL to its path");
    library.find(error_string, "ncclGetErrorString");
    library.find(make_id, "ncclGetUniqueId");
    library.find(open, "ncclCommInitRank");
    library.find(destroy, "ncclCommDestroy");
    library.find(abort, "ncclCommAbort");
    library.find(all_reduce, "ncclAllReduce");
    library.find(reduce_scatter, "ncclReduceScatter");
    library.find(all_gather, "ncclAllGather");
    library.find(broadcast, "ncclBroadcast");
    library.find(send, "ncclSend");
    library.find(receive, "ncclRecv");
    library.find(begin_group, "ncclGroupStart");
    library.find(end_group, "ncclGroupEnd");
  }

  void check(int result) const {
    if (result == 0) return;
    throw Error(ErrorCode::invalid_state,
                fmt::format("NCCL failed: {}; NCCL_DEBUG=WARN tells why", error_string(result)));
  }

  const char* (*error_string)(int) = nullptr;
  int (*make_id)(UniqueId*) = nullptr;
  int (*open)(Handle*, int, UniqueId, int) = nullptr;
  int (*destroy)(Handle) = nullptr;
  int (*abort)(Handle) = nullptr;
  int (*all_reduce)(const void*, void*, std::size_t, DataType, Operation, Handle, void*) = nullptr;
  int (*reduce_scatter)(const void*, void*, std::size_t, DataType, Operation, Handle, void*) = nullptr;
  int (*all_gather)(const void*, void*, std::size_t, DataType, Handle, void*) = nullptr;
  int (*broadcast)(const void*, void*, std::size_t, DataType, int, Handle, void*) = nullptr;
  int (*send)(const void*, std::size_t, DataType, int, Handle, void*) = nullptr;
  int (*receive)(void*, std::size_t, DataType, int, Handle, void*) = nullptr;
  int (*begin_group)() = nullptr;
  int (*end_group)() = nullptr;
};

std::optional<DataType> data_type_of(ScalarType type) {
  switch (type) {
    case ScalarType::i8: return DataType::int8;
    case ScalarType::u8: return DataType::uint8;
    case ScalarType::i32: return DataType::int32;
    case ScalarType::u32: return DataType::uint32;
    case ScalarType::i64: return DataType::int64;
    case ScalarType::u64: return DataType::uint64;
    case ScalarType::f16: return DataType::float16;
    case ScalarType::bf16: return DataType::bfloat16;
    case ScalarType::f32: return DataType::float32;
    case ScalarType::f64: return DataType::float64;
    default: return std::nullopt;
  }
}

std::optional<Operation> operation_of(Combine combine) {
  switch (combine) {
    case Combine::add: return Operation::sum;
    case Combine::multiply: return Operation::product;
    case Combine::min: return Operation::min;
    case Combine::max: return Operation::max;
    default: return std::nullopt;
  }
}

// Ordinals will not do: a launcher may show each rank its own card as card 0.
CardId card_of(const Device& device) {
  const std::optional<NativeDevice> native = native_device(device);
  if (!native || native->space != MemorySpace::cuda) {
    throw Error(ErrorCode::unsupported, fmt::format("NCCL needs a local cuda device, not {}", device.info().name));
  }
  int (*get_id)(CardId*, int) = nullptr;
  Library("libcuda.so.1", "install NVIDIA's driver").find(get_id, "cuDeviceGetUuid_v2");
  CardId card{};
  if (get_id(&card, native->ordinal) != 0) throw Error(ErrorCode::unsupported, "the driver does not identify its card");
  return card;
}

class NcclCarrier final : public Carrier {
 public:
  NcclCarrier(Channel& channel, const Nccl& nccl, const Device& device) : channel_(channel), nccl_(nccl) {
    UniqueId id{};
    channel.together([&] { nccl_.check(channel.rank() == 0 ? nccl_.make_id(&id) : 0); });
    check_mpi(MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, channel.mpi()));
    channel.together([&] {
      run_foreign(device.new_stream(), {.name = "NCCL"}, [&](const ForeignCall&) {
        nccl_.check(nccl_.open(&handle_, static_cast<int>(channel.size()), id, static_cast<int>(channel.rank())));
      });
    });
  }
  NcclCarrier(const NcclCarrier&) = delete;
  NcclCarrier& operator=(const NcclCarrier&) = delete;
  // An orderly end may wait for the other ranks.
  ~NcclCarrier() override {
    if (has_mpi_ended()) return;
    (channel_.is_broken() || std::uncaught_exceptions() > 0 ? nccl_.abort : nccl_.destroy)(handle_);
  }

  void run(const Intent& intent, const void* from, void* to, CudaStream stream) override {
    const u64 size_bytes = intent.count * intent.type.size_bytes;
    switch (intent.call) {
      case Call::all_gather:
        return nccl_.check(nccl_.all_gather(from, to, size_bytes, DataType::uint8, handle_, stream.handle));
      case Call::broadcast:
        return nccl_.check(nccl_.broadcast(from, to, size_bytes, DataType::uint8, static_cast<int>(intent.root),
                                           handle_, stream.handle));
      case Call::all_to_all: return all_to_all(from, to, size_bytes / channel_.size(), stream);
      default: break;
    }
    nccl_.check((intent.call == Call::all_reduce ? nccl_.all_reduce : nccl_.reduce_scatter)(
        from, to, intent.count * intent.type.lanes, data_type_of(intent.type.scalar).value(),
        operation_of(intent.combine).value(), handle_, stream.handle));
  }

  void exchange(std::span<const Leg> sends, std::span<const Leg> receives, CudaStream stream) override {
    int result = nccl_.begin_group();
    const auto add = [&](auto call, const Leg& leg) {
      if (result != 0) return;
      result = call(leg.pointer, leg.count * leg.type.size_bytes, DataType::uint8, static_cast<int>(leg.rank), handle_,
                    stream.handle);
    };
    for (const Leg& leg : sends) add(nccl_.send, leg);
    for (const Leg& leg : receives) add(nccl_.receive, leg);
    const int ending = nccl_.end_group();
    nccl_.check(result != 0 ? result : ending);
  }

 private:
  void all_to_all(const void* from, void* to, u64 part_bytes, CudaStream stream) {
    std::vector<Leg> sends;
    std::vector<Leg> receives;
    for (u32 rank = 0; rank < channel_.size(); ++rank) {
      sends.push_back({static_cast<char*>(const_cast<void*>(from)) + rank * part_bytes, {}, part_bytes, rank});
      receives.push_back({static_cast<char*>(to) + rank * part_bytes, {}, part_bytes, rank});
    }
    exchange(sends, receives, stream);
  }

  const Channel& channel_;
  const Nccl nccl_;
  Handle handle_ = nullptr;
};

}  // namespace

bool nccl_can_run(const Intent& intent) {
  if (intent.call != Call::all_reduce && intent.call != Call::reduce_scatter) return true;
  const std::optional<DataType> type = data_type_of(intent.type.scalar);
  const std::optional<Operation> operation = operation_of(intent.combine);
  return type && operation && (*operation <= Operation::product || *type < DataType::float16);
}

std::unique_ptr<Carrier> nccl_carrier(Channel& channel, const Device& device) {
  CardId own{};
  std::vector<CardId> cards(channel.size());
  channel.together([&] { own = card_of(device); });
  check_mpi(MPI_Allgather(&own, sizeof(own), MPI_BYTE, cards.data(), sizeof(own), MPI_BYTE, channel.mpi()));
  std::ranges::sort(cards);
  if (std::ranges::adjacent_find(cards) != cards.end()) {
    throw Error(ErrorCode::unsupported, "NCCL needs a card for each rank, and some ranks share one");
  }
  std::optional<Nccl> nccl;
  channel.together([&] { nccl.emplace(); });
  return std::make_unique<NcclCarrier>(channel, nccl.value(), device);
}

}  // namespace reprise::collective
