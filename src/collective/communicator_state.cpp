#include "collective/communicator_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "collective/nccl_carrier.hpp"

namespace reprise {
namespace detail {
namespace {

using collective::Channel;
using collective::check_mpi;

u32 rank_on_this_machine(const Channel& channel) {
  MPI_Comm machine = MPI_COMM_NULL;
  int rank = 0;
  check_mpi(MPI_Comm_split_type(channel.mpi(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  return rank;
}

std::string device_for(std::string name, u32 local_rank) {
  if (const char* preset = std::getenv("REPRISE_DEVICE"); name.empty() && preset != nullptr) name = preset;
  if (local_rank == 0 || (!name.empty() && name != "cuda" && name != "vulkan")) return name;
  std::vector<DeviceInfo> devices = Device::list().devices;
  std::erase_if(devices, [&](const DeviceInfo& each) { return !each.name.starts_with(name); });
  if (devices.empty()) return name;
  // Those like the best, so that no rank gets a slow device beside the cards.
  const DeviceInfo best = devices.front();
  std::erase_if(devices, [&](const DeviceInfo& each) {
    return each.kind != best.kind || !each.name.starts_with(best.name.substr(0, best.name.find(':')));
  });
  return devices[local_rank % devices.size()].name;
}

Device open_device(Channel& channel, const CommunicatorOptions& options, u32 local_rank) {
  std::optional<Device> device;
  channel.together([&] { device = Device::open(device_for(options.device, local_rank), options.device_options); });
  return device.value();
}

std::unique_ptr<collective::Carrier> open_nccl(Channel& channel, const Device& device,
                                               std::optional<Transport> wanted) {
  try {
    // Ranks that were given different options still take the same steps.
    channel.together([&] {
      if (wanted == Transport::mpi) throw Error(ErrorCode::unsupported, "MPI was asked for");
    });
    return collective::nccl_carrier(channel, device);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unsupported && wanted != Transport::nccl) return nullptr;
    throw Error(error.code(), fmt::format("Communicator: {}", error.what()));
  }
}

}  // namespace

CommunicatorState::CommunicatorState(MPI_Comm original, const CommunicatorOptions& options)
    : channel(original),
      local_rank(rank_on_this_machine(channel)),
      device(open_device(channel, options, local_rank)),
      mpi(collective::mpi_carrier(channel)),
      nccl(open_nccl(channel, device, options.transport)) {}

}  // namespace detail

Communicator::Communicator(const CommunicatorOptions& options) {
  collective::start_mpi();
  state_ = std::make_shared<detail::CommunicatorState>(MPI_COMM_WORLD, options);
}

std::shared_ptr<detail::CommunicatorState> Communicator::open(std::span<const std::byte> mpi_comm,
                                                              const CommunicatorOptions& options) {
  MPI_Comm original = MPI_COMM_NULL;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the handle is a pointer in some MPIs
  if (mpi_comm.size() == sizeof(MPI_Comm)) std::memcpy(static_cast<void*>(&original), mpi_comm.data(), mpi_comm.size());
  if (original == MPI_COMM_NULL || original == MPI_Comm()) {
    throw Error(ErrorCode::invalid_argument,
                "Communicator: expected an MPI_Comm of the MPI that Reprise was built with, and not MPI_COMM_NULL");
  }
  collective::start_mpi();
  return std::make_shared<detail::CommunicatorState>(original, options);
}

u32 Communicator::rank() const noexcept { return state_->channel.rank(); }
u32 Communicator::size() const noexcept { return state_->channel.size(); }
u32 Communicator::local_rank() const noexcept { return state_->local_rank; }
const Device& Communicator::device() const noexcept { return state_->device; }
Transport Communicator::transport() const noexcept { return state_->nccl ? Transport::nccl : Transport::mpi; }
Traffic Communicator::traffic() const noexcept { return {state_->bytes_sent, state_->bytes_received}; }

}  // namespace reprise
