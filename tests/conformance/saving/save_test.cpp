#include <sys/stat.h>
#include <reprise/load_recording.hpp>

#include <filesystem>

#include "conformance/runtime/sample_kernels.hpp"
#include "runtime/recording/optimising.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

using In = Buffer<const u32>;
using Out = Buffer<u32>;

class Saving : public DeviceTest {
 protected:
  template <class... Params>
  Recording<Params...> saved_and_loaded(const Recording<Params...>& recording) const {
    recording.save(path);
    return load_recording<Params...>(device(), path);
  }

  ScratchFolder folder;
  const std::string path = folder.path() + "/step";
};
INSTANTIATE_TEST_SUITE_P(, Saving, testing::ValuesIn(device_names()), name_of_instance);

/// `out = x[skip...] + (10, 20, 30...) + 2 * turns`. The fixture holds it, so it must not change.
auto record_sample(const Device& device) {
  const In offsets = device.stream().upload({10U, 20U, 30U, 40U});
  return record(device, [&](Stream& s, In x, Out out, Scalar<u32> skip, Scalar<u32> turns) {
    const Out a = s.alloc<u32>(out.extent());
    const Out b = s.alloc<u32>(out.extent());
    s.launch(sum, threads(out.extent()), x.slice(skip, out.extent()), offsets.slice(0, out.extent()), a);
    s.repeat(turns, swapping(a, b), [&] { s.launch(add, threads(a.extent()), a, b, 2); });
    s.copy(a, out);
  });
}
using Sample = decltype(record_sample(std::declval<Device>()));

void expect_sample(const Sample& step) {
  const Stream stream = step.device().new_stream();
  const In x = stream.upload(counting(6));
  const Out out = stream.alloc<u32>(4);
  stream.replay(step, x, out, 1, 3);
  EXPECT_THAT(stream.read(out), ElementsAre(17, 28, 39, 50));
  stream.replay(step, x, out.slice(0, 2), 4, 0);
  EXPECT_THAT(stream.read(out), ElementsAre(14, 25, 39, 50));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"slice", "at most 3", "received 4"},
                         [&] { stream.replay(step, x, out, 3, 0); }));
}

TEST_P(Saving, AProofForOneLaunchDoesNotCoverItsLikeAtAMisalignedAddress) {
  const Kernel wide{
      "wide", [](Span<const u32> x, Span<u32> out) { out.store_wide(0, x.load_wide<4>(0)); }, {.bounds = Bounds::off}};
  const detail::ScopedOptimising everywhere(detail::Optimising::everywhere);
  const auto step = saved_and_loaded(record(device(), [&](Stream& s, In x, In last, Out out) {
    for (int launch = 0; launch < 8; ++launch) s.launch(wide, threads(1), (launch < 7 ? x : last).slice(0, 4), out);
  }));
  const In x = stream().upload(counting(4));
  const In last = stream().upload(counting(8));
  const Out out = stream().alloc<u32>(4);
  stream().replay(step, x, last.slice(4, 4), out);
  EXPECT_THAT(stream().read(out), ElementsAre(4, 5, 6, 7));
  stream().replay(step, x, last.slice(1, 4), out);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"wide"}, [&] { (void)stream().read(out); }));
}

TEST_P(Saving, ForcedChecksAreLeftOutOnlyOfReplaysThatCannotFailThem) {
  const Kernel shifted{
      "shifted",
      [](Span<const u32> x, Span<u32> out, Val<u32> skip) { out[global_id()] = x[global_id() + skip] + 1; },
      {.bounds = Bounds::off}};
  const detail::ScopedOptimising everywhere(detail::Optimising::everywhere);
  const auto step = saved_and_loaded(record(device(), [&](Stream& s, In x, Out out, Scalar<u32> skip) {
    s.launch(shifted, threads(out.extent()), x, out, skip);
    for (int launch = 0; launch < 8; ++launch) s.launch(shifted, threads(out.extent()), out, out, 0);
  }));
  const In x = stream().upload(counting(6));
  const Out out = stream().alloc<u32>(2);
  const auto result = [&](const In& given, u32 skip) {
    stream().replay(step, given, out, skip);
    return stream().read(out);
  };
  EXPECT_THAT(result(x, 4), ElementsAre(13, 14));
  if (!GetParam().starts_with("tcp:")) {
    EXPECT_THAT(step.explain(), testing::HasSubstr("9 launches run without bounds checks"));
  }
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"shifted", "element 6"}, [&] { result(x, 5); }));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"shifted", "element 5"}, [&] { result(x.slice(0, 5), 4); }));
  EXPECT_THAT(result(x, 1), ElementsAre(10, 11));
}

TEST_P(Saving, AnOptimisedRecordingIsSavedAsRecordedAndOptimisedAgain) {
  const detail::ScopedOptimising scope(detail::Optimising::everywhere);
  const Sample step = record_sample(device());
  expect_sample(step);
  const Sample loaded = saved_and_loaded(step);
  expect_sample(loaded);
  EXPECT_EQ(loaded.explain(), step.explain());
}

TEST_P(Saving, ALoadedRecordingDoesWhatTheSavedOneDid) {
  const Sample original = record_sample(device());
  expect_sample(original);
  expect_sample(saved_and_loaded(saved_and_loaded(original)));
}

TEST_P(Saving, AFileFromOneBackEndLoadsOnAnother) {
  const Device other = Device::open("reference", {.staging_slots = 2});
  record_sample(device()).save(path);
  expect_sample(Sample(load_any_recording(other, path)));
  record_sample(other).save(path);
  expect_sample(Sample(load_any_recording(device(), path)));
}

TEST_P(Saving, AFileOfVersionOneLoads) {
  std::string bytes;
  for (std::string_view hex = REPRISE_VERSION_1_FILE; !hex.empty(); hex.remove_prefix(2)) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  }
  expect_sample(Sample(load_any_recording(device(), folder.write("old", bytes))));
}

TEST_P(Saving, EqualRecordingsGiveEqualFiles) {
  record_sample(device()).save(path);
  const Buffer<u8> moves_the_addresses = stream().alloc<u8>(4096);
  record_sample(device()).save(path + "2");
  EXPECT_TRUE(folder.read("step") == folder.read("step2"));
}

TEST_P(Saving, FixedBuffersAreCopiedAsTheyAreWhenSaved) {
  const Out counter = stream().upload({5U});
  const auto step = record(device(), [&](Stream& s, Out out) {
    s.launch(increment, threads(1), counter);
    s.copy(counter, out);
  });
  const Out out = stream().alloc<u32>(1);
  stream().replay(step, out);
  const auto loaded = saved_and_loaded(step);
  stream().replay(loaded, out);
  stream().replay(loaded, out);
  EXPECT_EQ(stream().read_value(out), 8);
  EXPECT_EQ(stream().read_value(counter), 6);
}

TEST_P(Saving, UnwrittenBytesOfAFixedBufferStayUnwritten) {
  const Out fixed = stream().alloc<u32>(6);
  stream().write(fixed.slice(1, 1), {7U});
  stream().write(fixed.slice(4, 2), {8U, 9U});
  const auto step = saved_and_loaded(
      record(device(), [&](Stream& s, Out out, Scalar<u32> index) { s.copy(fixed.slice(index, 1), out); }));
  const Out out = stream().alloc<u32>(1);
  for (const auto& [index, value] : {std::pair(1, 7U), std::pair(4, 8U), std::pair(5, 9U)}) {
    stream().replay(step, out, index);
    EXPECT_EQ(stream().read_value(out), value);
  }
  stream().replay(step, out, 2);
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::not_computed));
}

TEST_P(Saving, BytesThatNoReplayCanReachStayOutOfTheFile) {
  const In fixed = stream().upload(counting(100'000));
  const auto step =
      saved_and_loaded(record(device(), [&](Stream& s, Out out) { s.copy(fixed.slice(70'000, 2), out); }));
  EXPECT_LT(std::filesystem::file_size(path), 10'000);
  const Out out = stream().alloc<u32>(2);
  stream().replay(step, out);
  EXPECT_THAT(stream().read(out), ElementsAre(70'000, 70'001));
}

TEST_P(Saving, AFixedBufferLargerThanOnePieceSurvives) {
  constexpr u32 kCount = (4U << 20U) + 3;
  Values values(kCount);
  values[kCount - 5] = 1;
  values[kCount - 1] = 2;
  const In fixed = stream().upload(values);
  const auto step = saved_and_loaded(
      record(device(), [&](Stream& s, Out out, Scalar<u32> first) { s.copy(fixed.slice(first, 5), out); }));
  const Out out = stream().alloc<u32>(5);
  stream().replay(step, out, kCount - 5);
  EXPECT_THAT(stream().read(out), ElementsAre(1, 0, 0, 0, 2));
}

TEST_P(Saving, ACapturedWindowWithALoopOnAFlagSurvives) {
  const Out flag = stream().upload({3U});
  const auto pass = [&] {
    const Out one = stream().alloc<u32>(1);
    stream().fill(one, 1);
    stream().repeat_while(flag, 2, [&] { stream().launch(decrement, threads(one, 1), flag); });
  };
  stream().prepare_capture();
  stream().write(flag, {1U});
  pass();
  stream().write(flag, {3U});
  stream().begin_capture();
  pass();
  const Recording<> loaded = saved_and_loaded(stream().end_capture());
  stream().replay(loaded);
  EXPECT_TRUE(fails_with(ErrorCode::not_converged, {"max_turns (2)"}, [&] { stream().sync(); }));
}

TEST_P(Saving, WideScalarsAndFloatArithmeticSurvive) {
  using Wide = Vec<u32, 5>;
  const auto step = saved_and_loaded(
      record(device(), [](Stream& s, Buffer<Wide> out, Scalar<Wide> value, Buffer<f32> x, Scalar<i32> n) {
        s.fill(out.slice(0, 1), value);
        s.fill(out.slice(1, 1), Wide{{6, 7, 8, 9, 10}});
        s.fill(x, Scalar<f32>(static_cast<const AnyScalar&>(n)) / 4.0F);
      }));
  const Buffer<Wide> out = stream().alloc<Wide>(2);
  const Buffer<f32> x = stream().alloc<f32>(1);
  stream().replay(step, out, Wide{{1, 2, 3, 4, 5}}, x, -3);
  EXPECT_THAT(stream().read(out), ElementsAre(Wide{{1, 2, 3, 4, 5}}, Wide{{6, 7, 8, 9, 10}}));
  EXPECT_EQ(stream().read_value(x), -0.75F);
}

TEST_P(Saving, AFilesKernelsHaveTheirIndicesChecked) {
  const Kernel daring{"daring", [](Span<u32> out) { out[out.size()] = 1; }, {.bounds = Bounds::off}};
  const auto step = saved_and_loaded(record(device(), [&](Stream& s, Out out) { s.launch(daring, threads(1), out); }));
  stream().replay(step, stream().alloc<u32>(1));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"\"daring\"", "save_test.cpp:"}, [&] { stream().sync(); }));

  // The interpreter skips an access that is out of range.
  const Stream safe = Device::open("reference").new_stream();
  safe.replay(load_recording<Out>(safe.device(), path, {.trusted = true}), safe.alloc<u32>(1));
  EXPECT_NO_THROW(safe.sync());
}

TEST_P(Saving, AFailedFixedBufferFailsTheSaveAndLeavesTheOldFile) {
  const Out fixed = stream().upload({1U});
  const auto step = record(device(), [&](Stream& s, Out out) { s.copy(fixed, out); });
  folder.write("step", "old");
  fault_into(stream(), fixed);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"never computed"}, [&] { step.save(path); }));
  EXPECT_EQ(folder.read("step"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_P(Saving, OtherParametersAreRefusedByName) {
  record(device(), [](Stream&, Out) {}).save(path);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"(Buffer<f32>)", "(Buffer<u32>)"},
                         [&] { load_recording<Buffer<f32>>(device(), path); }));
}

class SavedFile : public testing::Test {
 protected:
  SavedFile() { recording.save(path); }

  testing::AssertionResult is_refused(std::string_view contents, std::string_view reason) const {
    const std::string bad = folder.write("bad", contents);
    return fails_with(ErrorCode::bad_file, {bad, reason}, [&] { load_any_recording(device, bad); });
  }

  const Device device = Device::open("reference");
  const Sample recording = record_sample(device);
  ScratchFolder folder;
  const std::string path = folder.path() + "/step";
};

TEST_F(SavedFile, AnyChangedByteOrOtherLengthIsFound) {
  const std::string good = folder.read("step");
  for (std::size_t at = 0; at < good.size(); at += at < 32 || at + 90 > good.size() ? 1 : 17) {
    std::string changed = good;
    changed[at] ^= 4;
    EXPECT_TRUE(is_refused(changed, "")) << "byte " << at;
    EXPECT_TRUE(is_refused(good.substr(0, at), at < 12 ? "" : "cut short")) << at << " bytes";
  }
  EXPECT_TRUE(is_refused(good + '\n', "goes on after its end"));
}

TEST_F(SavedFile, TheErrorSaysWhatTheFileIs) {
  std::string later = folder.read("step");
  later[12] = 2;
  EXPECT_TRUE(is_refused(later, "found version 2"));
  EXPECT_TRUE(is_refused("", "an empty file"));
  EXPECT_TRUE(is_refused("1,2\n3,4\n", "another kind of file"));
  EXPECT_TRUE(is_refused(folder.read("step").erase(8, 1), "took it for text"));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"No such file"}, [&] { load_any_recording(device, path + "?"); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"Is a directory"}, [&] { load_any_recording(device, folder.path()); }));
}

TEST_F(SavedFile, SavingKeepsLinksAndPrivacyAndReplacesOnlyFiles) {
  namespace fs = std::filesystem;
  fs::permissions(path, fs::perms(0600));
  fs::create_symlink(path, path + ".link");
  recording.save(path + ".link");
  EXPECT_TRUE(fs::is_symlink(path + ".link"));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0600));

  ASSERT_EQ(mkfifo((path + ".pipe").c_str(), 0600), 0);
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"not a regular file"}, [&] { recording.save(path + ".pipe"); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"No such file"}, [&] { recording.save(path + ".folder/step"); }));
}

}  // namespace
}  // namespace reprise::test
