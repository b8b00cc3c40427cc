// Devices, buffers, streams, errors, recordings, and sharing with other code.

#include <reprise/interop.hpp>
#include <reprise/reprise.hpp>

#include <chrono>
#include <future>

#include "expect.hpp"

namespace {

using rp::Buffer, rp::ErrorCode, rp::f32, rp::Scalar, rp::Span, rp::u32, rp::Val;
using namespace std::chrono_literals;

const rp::Kernel kScale{
    "scale", [](Span<const u32> x, Span<u32> out, Val<u32> gain) { out[rp::global_id()] = x[rp::global_id()] * gain; }};

void devices(const rp::Stream&) {
  const rp::DeviceOptions options{.staging_slots = 2,
                                  .staging_slot_bytes = 1U << 16U,
                                  .upload_memory = rp::UploadMemory::write_combined,
                                  .memory_limit_bytes = 1U << 24U,
                                  .checked = true,
                                  .on_overflow = rp::OnOverflow::fail,
                                  .find_nan = true,
                                  .message_buffer_bytes = 4096};
  const rp::Device device = rp::Device::open("reference", options);
  expect(device == rp::Device::open("reference", options) && device.options().find_nan);
  expect(device.stream() == device.stream() && device.stream() != device.new_stream());
  expect(rp::DeviceOptions().upload_memory == rp::UploadMemory::host_cached);

  const rp::DeviceInfo& info = device.info();
  expect(info.name == "reference" && !info.description.empty() && info.driver == device.info().driver);
  expect(info.kind == rp::DeviceKind::software && !info.is_gpu());
  expect(info.memory_bytes > 0 && info.max_buffer_bytes > 0 && info.max_shared_bytes > 0 && info.max_group_size >= 256);
  expect(info.subgroup_size > 0 && info.compute_units > 0 && info.preferred_loads_in_flight > 0);
  expect(info.groups_make_progress && !info.flushes_subnormals && info.has_f64);
  expect(!info.has_f16_tiles && !info.has_bf16_tiles);
  expect(rp::DeviceInfo{.name = "", .description = "", .driver = "", .kind = rp::DeviceKind::discrete_gpu}.is_gpu());
  expect(rp::DeviceKind::integrated_gpu != rp::DeviceKind::cpu);

  const rp::DeviceList list = rp::Device::list();
  expect(!list.devices.empty());
  for (const rp::MissingBackend& each : list.missing) {
    expect(!each.name.empty() && !each.reason.empty() && !each.remedy.empty());
  }

  const Buffer<u32> held = device.stream().upload({1U});
  expect(device.stream().read_value(held) == 1 && device.stats().round_trips == 0);
  const rp::MemoryStats stats = device.memory_stats();
  expect(stats.live_bytes > 0 && stats.peak_bytes >= stats.live_bytes && stats.cached_bytes < info.memory_bytes);
  expect(stats.borrowed_slots <= stats.staging_slots && stats.staging_bytes < info.memory_bytes);
  const rp::Stream stream = device.stream();
  device.close();
  expect(throws(ErrorCode::disposed, [&] { return stream.read(held); }));
}

void errors(const rp::Stream& stream) {
  const rp::Error error(ErrorCode::invalid_argument, "message", "x", "one", "two");
  expect(error.code() == ErrorCode::invalid_argument && std::string(error.what()) == "message");
  expect(error.argument() == "x" && error.expected() == "one" && error.received() == "two");
  std::string names;
  for (const ErrorCode code :
       {ErrorCode::invalid_argument, ErrorCode::invalid_state, ErrorCode::unsupported, ErrorCode::compile_failed,
        ErrorCode::out_of_memory, ErrorCode::too_large, ErrorCode::kernel_fault, ErrorCode::not_computed,
        ErrorCode::incomplete_recording, ErrorCode::not_converged, ErrorCode::disposed, ErrorCode::device_lost,
        ErrorCode::unauthorized, ErrorCode::cancelled, ErrorCode::bad_file}) {
    names.append(rp::to_string(code)).append(" ");
  }
  expect(names ==
         "invalid_argument invalid_state unsupported compile_failed out_of_memory too_large kernel_fault not_computed "
         "incomplete_recording not_converged disposed device_lost unauthorized cancelled bad_file ");

  const Buffer<u32> out = stream.alloc<u32>(2);
  expect(throws(ErrorCode::not_computed, [&] { return stream.read(out); }));
  stream.launch(kScale, rp::threads(2), stream.upload({1U}), out, 1);
  expect(throws(ErrorCode::kernel_fault, [&] { return stream.read(out); }));
}

void buffers(const rp::Stream& stream) {
  const Buffer<u32> x = stream.alloc<u32>(4);
  static_assert(std::is_same_v<Buffer<const u32>::value_type, u32>);
  stream.fill(x, 1);
  stream.write(x.slice(0, 2), {5, 6});
  stream.copy(x.slice(0, 1), x.slice(3, 1));
  stream.flush();
  expect(are(stream.read(x), {5, 6, 1, 5}));
  u32 words[4]{};
  stream.read_into(x, words);
  expect(words[1] == 6 && stream.read_value(x, 2) == 1);

  const rp::AnyBuffer any = stream.alloc(rp::element_type_of<u32>(), rp::Count(4));
  stream.write_bytes(any, std::as_bytes(std::span(words)));
  stream.read_bytes(any.slice(2, 1), std::as_writable_bytes(std::span(words, 1)));
  expect(words[0] == 1 && any && !rp::AnyBuffer() && any.type() == x.type() && any.device() == stream.device());
  expect(any.size() == 4 && any.extent().value() == 4 && !any.is_read_only() && Buffer<const u32>(any).is_read_only());
  expect(stream.time([&] { stream.fill(x, 0); }) >= 0ns);
  stream.sync();
}

void transfers(const rp::Stream& stream) {
  const Buffer<u32> x = stream.alloc<u32>(4);
  rp::WriteView<u32> whole = stream.write_view(x);
  expect(whole.size() == 4);
  auto [front, back] = whole.split_at(2);
  front.fill(1);
  static_assert(std::is_same_v<decltype(front[1]), rp::WriteView<u32>::Element>);
  front[1] = 2;
  back.copy_from(std::vector<u32>{3, 4});
  front.commit();
  back.commit();

  const rp::Future<u32> future = stream.read_async(x);
  const auto told = std::make_shared<std::promise<u32>>();
  future.on_complete([told](const rp::Future<u32>& ready) { told->set_value(ready.get()[3]); });
  expect(future.wait_for(1min) && are(future.get(), {1, 2, 3, 4}) && told->get_future().get() == 4);
  const rp::ReadView<u32> view = stream.read_view(x);
  expect(view.wait_for(1min) && view.get()[2] == 3);
}

void scalars(const rp::Stream&) {
  const Scalar<u32> seven = 7;
  expect(((seven + 1 - 2) * 3 / 2 % 5).value() == 4 && rp::ceil_div(seven, 2).value() == 4);
  expect(rp::min(seven, 3).value() == 3 && rp::max(3, seven).value() == 7);
  const rp::AnyScalar& any = seven;
  expect(any.is_known() && any.type() == seven.type() && any.to(rp::element_type_of<f32>()).value<f32>() == 7);
}

void recordings(const rp::Stream& stream) {
  const rp::Recording<Buffer<const u32>, Buffer<u32>, Scalar<u32>> step =
      rp::record(stream.device(), [](rp::Stream& s, Buffer<const u32> x, Buffer<u32> out, Scalar<u32> gain) {
        const Buffer<u32> scaled = s.alloc<u32>(x.extent());
        s.launch(kScale, rp::threads(x.extent()), x, scaled, gain);
        s.launch(kScale, rp::threads(x.extent()), scaled, out, gain + 1);
      });
  const Buffer<u32> x = stream.upload({1U, 2U});
  const Buffer<u32> out = stream.alloc<u32>(2);
  stream.replay(step, x, out, 2);
  expect(are(stream.read(out), {6, 12}));

  const rp::AnyRecording any =
      rp::record(stream.device(), step.parameters(),
                 [&](rp::Stream& s, std::span<const rp::Argument> given) { s.replay(step, given); });
  const rp::Argument arguments[]{x, out, 1U};
  stream.replay(any, arguments);
  expect(are(stream.read(out), {2, 4}));
  expect(any.parameters().size() == 3 && any.device() == stream.device() && !any.explain().empty());
}

void loops(const rp::Stream& stream) {
  const Buffer<u32> a = stream.upload({1U});
  const Buffer<u32> b = stream.alloc<u32>(1);
  const rp::Swapping swaps = rp::swapping(a, b);
  const auto twice = [&](rp::Stream& s) { s.launch(kScale, rp::threads(1), a, b, 2); };
  stream.repeat(3, swaps, twice);
  expect(stream.read_value(a) == 8);
  const Buffer<u32> flag = stream.upload({1U});
  expect(stream.read_value(stream.repeat_while(flag, 2, swaps, twice, rp::AtCap::stop)) == 2);
  const Buffer<u32> turns = stream.repeat_while(flag, 2, twice, rp::AtCap::fail);
  expect(throws(ErrorCode::not_converged, [&] { return stream.read(turns); }));
}

void capture(const rp::Stream& stream) {
  const Buffer<u32> x = stream.upload({1U});
  expect(stream.capture_status() == rp::CaptureStatus::idle);
  stream.prepare_capture();
  expect(stream.capture_status() == rp::CaptureStatus::prepared);
  stream.begin_capture();
  expect(stream.capture_status() == rp::CaptureStatus::recording);
  stream.launch(kScale, rp::threads(1), x, x, 3);
  const rp::Recording<> triple = stream.end_capture();
  stream.replay(triple);
  expect(stream.read_value(x) == 3);
}

void other_code(const rp::Stream&) {
  const rp::Stream stream = rp::Device::open("reference").new_stream();
  const rp::NativeDevice native = rp::native_device(stream.device()).value();
  expect(native.space == rp::MemorySpace::host && native.space != rp::MemorySpace::cuda && native.ordinal == 0);
  const auto theirs = std::make_shared<u32>(4);
  const Buffer<u32> x = rp::wrap(stream.device(), theirs.get(), 1, theirs);
  expect(rp::native_handle(stream, x, rp::ExportOptions{.wait = true, .is_output = false}) == theirs.get());

  const Buffer<u32> out = stream.alloc<u32>(1);
  const rp::ForeignWork work{.name = "add one", .reads = {x}, .writes = {out}};
  rp::run_foreign(stream, work, [](const rp::ForeignCall& call) {
    expect(call.stream.handle == nullptr);
    *static_cast<u32*>(call.writes[0]) = *static_cast<const u32*>(call.reads[0]) + 1;
  });
  expect(stream.read_value(out) == 5);
  // The host has no CUDA stream to be ordered with.
  expect(throws(ErrorCode::unsupported, [&] { rp::order_before(stream, rp::CudaStream{.handle = nullptr}, work); }));
  expect(throws(ErrorCode::unsupported, [&] { rp::order_after(stream, {}, work); }));
  rp::mark_failed(stream, out, rp::Error(ErrorCode::cancelled, "gave up"), rp::MarkOptions{.is_thrown = true});
  expect(throws(ErrorCode::cancelled, [&] { return stream.read(out); }));
}

}  // namespace

int main() { return run({devices, errors, buffers, transfers, scalars, recordings, loops, capture, other_code}); }
