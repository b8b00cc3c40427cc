#include "remote/codec/recording_codec.hpp"

#include "conformance/runtime/sample_kernels.hpp"
#include "runtime/recording/recording_state.hpp"

namespace reprise::detail::remote {
namespace {

using test::fails_with;
using Out = Buffer<u32>;

/// Encodes commands that `record` would never have made, as a hostile sender could.
class RecordingCodec : public testing::Test {
 protected:
  /// The last command of `honest` is a launch, and `forge` changes its first argument.
  AnyRecording forged(const AnyRecording& honest, FunctionRef<void(AnyBuffer&)> forge) const {
    const std::span<const Command> recorded = Handles::state(honest)->commands();
    std::vector<Command> commands(recorded.begin(), recorded.end());
    Argument& argument = std::get<LaunchCommand>(commands.back().value).arguments[0];
    AnyBuffer buffer = argument.buffer();
    forge(buffer);
    argument = buffer;
    const EncodedRecording encoded = encode_recording(honest.parameters(), commands);
    return decode_recording(device, encoded.bytes, encoded.kernels, encoded.fixed);
  }

  testing::AssertionResult replay_is_refused(const AnyRecording& recording, std::string_view reason) const {
    return fails_with(ErrorCode::invalid_argument, {reason},
                      [&] { stream.replay(Recording<Out>(recording), stream.upload(test::counting(4))); });
  }

  const Device device = Device::open("reference");
  const Stream stream = device.new_stream();
  const Recording<Out> on_parameter =
      record(device, [](Stream& s, Out x) { s.launch(test::increment, threads(1), x); });
};

TEST_F(RecordingCodec, AViewPastAFixedBufferIsRefusedAtOnce) {
  const Out fixed = stream.upload(test::counting(4));
  const auto honest = record(device, [&](Stream& s) { s.launch(test::increment, threads(1), fixed); });
  const auto is_refused = [&](u64 offset_bytes, u64 count, std::string_view reason) {
    return fails_with(ErrorCode::invalid_argument, {reason}, [&] {
      forged(honest, [&](AnyBuffer& buffer) {
        Handles::offset_bytes(buffer) = offset_bytes;
        Handles::count(buffer) = count;
      });
    });
  };
  EXPECT_TRUE(is_refused(0, 5, "at most 4"));
  EXPECT_TRUE(is_refused(4, 4, "at most 3"));
  EXPECT_TRUE(is_refused(~u64{0} - 3, 2, "at most 16"));
  EXPECT_TRUE(is_refused(0, u64{1} << 62U, "at most 4"));
  EXPECT_TRUE(is_refused(2, 1, "aligned"));
}

TEST_F(RecordingCodec, AViewPastAParameterIsRefusedAtReplay) {
  EXPECT_TRUE(
      replay_is_refused(forged(on_parameter, [](AnyBuffer& x) { Handles::count(x) = x.extent() + 1; }), "at most 4"));
  EXPECT_TRUE(
      replay_is_refused(forged(on_parameter, [](AnyBuffer& x) { Handles::offset_bytes(x) = u64{4}; }), "at most 3"));
  EXPECT_TRUE(replay_is_refused(forged(on_parameter, [](AnyBuffer& x) { Handles::count(x) = u64{9}; }), "at most 4"));
}

TEST_F(RecordingCodec, AViewPastATemporaryIsRefusedAtReplay) {
  const auto honest = record(device, [](Stream& s, Out x) { s.fill(s.alloc<u32>(x.extent()), 0); });
  EXPECT_TRUE(replay_is_refused(forged(honest, [](AnyBuffer& x) { Handles::count(x) = x.extent() * 2; }), "at most 4"));
}

TEST_F(RecordingCodec, AConstParameterStaysReadOnly) {
  const Parameter constant{Parameter::Kind::const_buffer, element_type_of<u32>()};
  const EncodedRecording encoded = encode_recording({&constant, 1}, Handles::state(on_parameter)->commands());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"writable"},
                         [&] { decode_recording(device, encoded.bytes, encoded.kernels, {}); }));
}

TEST_F(RecordingCodec, ItsKernelsMustBeThereAndFit) {
  const EncodedRecording encoded =
      encode_recording(on_parameter.parameters(), Handles::state(on_parameter)->commands());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"a kernel is missing"},
                         [&] { decode_recording(device, encoded.bytes, {}, {}); }));
  const AnyKernel other[] = {test::sum};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"number of arguments"},
                         [&] { decode_recording(device, encoded.bytes, other, {}); }));
}

}  // namespace
}  // namespace reprise::detail::remote
