#include <gtest/gtest.h>

#include "ir/traced.hpp"

namespace reprise::test {
namespace {

/// When the first parameter's own element is stored: "never", "always", or its limits.
template <class Body>
std::string stores(const Body& body) {
  const auto limits = traced(body).effects.parameters[0].stores_own_element;
  if (!limits || limits->empty()) return limits ? "always" : "never";
  std::string text = "under";
  for (const auto [kind, value] : *limits) {
    text += kind == ir::IdLimit::Kind::constant ? " " : kind == ir::IdLimit::Kind::scalar ? " p" : " size";
    text += std::to_string(value);
  }
  return text;
}

TEST(Effects, ReadsAndWritesComeFromAccessesAndNotFromSizes) {
  const ir::Effects effects = traced([](Span<u32> read, Span<u32> written, Span<u32> both, Span<u32> measured) {
                                written[0] = read[0] + atomic_add(both[0], measured.size());
                              }).effects;
  std::string found;
  for (const ir::ParameterEffects& parameter : effects.parameters) {
    found += {parameter.reads ? 'r' : '-', parameter.writes ? 'w' : '-', parameter.narrows_size ? 'n' : '-', ' '};
  }
  EXPECT_EQ(found, "r-- -w- rw- --n ");
  EXPECT_FALSE(effects.needs_whole_groups);
}

TEST(Effects, AKernelSaysWhatItAsksOfALaunch) {
  const ir::Effects effects = traced([](Span<u64> out) {
                                const Shared<u8> bytes(17);
                                const Shared<f32> floats(4);
                                barrier();
                                out[global_id(1)] = global_id<u64>() + cast<u64>(group_id(2));
                              }).effects;
  EXPECT_TRUE(effects.needs_whole_groups);
  EXPECT_EQ(effects.shared_bytes, 48U);
  EXPECT_EQ(effects.narrows_global_id, (std::array{false, true, false}));
  EXPECT_EQ(effects.narrows_group_id, (std::array{false, false, true}));
}

TEST(Effects, AStoreOfTheOwnElementIsSeenOnEveryPath) {
  EXPECT_EQ(stores([](Span<u32> out) { out[global_id()] = 1; }), "always");
  EXPECT_EQ(stores([](Span<Vec<f32, 3>> out, Val<Vec<f32, 3>> v) { out[global_id<u64>()] = v; }), "always");
  EXPECT_EQ(stores([](Span<u32> out, Val<u32> n) {
              if_(global_id() < n, [&] { out[global_id()] = 1; }, [&] { out[global_id()] = 2; });
            }),
            "always");
}

TEST(Effects, GuardsOnTheIdBecomeLimits) {
  EXPECT_EQ(stores([](Span<u32> out, Val<u32> n) { if_(global_id() < n, [&] { out[global_id()] = 1; }); }), "under p1");
  EXPECT_EQ(stores([](Span<u32> out, Val<i32> n) {
              if_(cast<i32>(global_id()) >= n, [] { return_(); });
              out[global_id()] = 1;
            }),
            "under p1");
  EXPECT_EQ(stores([](Span<u32> out) {
              const Val<u32> i = global_id();
              const Val<bool> is_inside = i < out.size();
              if_(is_inside & (100 > i), [&] { out[i] = 1; });
            }),
            "under size0 100");
  EXPECT_EQ(stores([](Span<u32> out, Val<u32> n) {
              const Val<u32> i = global_id();
              if_(i < n && [&] { return i < out.size(); }, [&] { out[i] = 1; });
            }),
            "under p1 size0");
}

TEST(Effects, NoStoreIsClaimedThatMightNotHappen) {
  EXPECT_EQ(stores([](Span<u32> out) { out[global_id() + 1] = 1; }), "never");
  EXPECT_EQ(stores([](Span<u32> out) { out[global_id(1)] = 1; }), "never");
  EXPECT_EQ(stores([](Span<u32> out) { out[cast<u16>(global_id())] = 1; }), "never");
  EXPECT_EQ(stores([](Span<Vec<f32, 2>> out) { out[global_id()][0] = 1; }), "never");
  EXPECT_EQ(stores([](Span<u32> out, Val<u32> n) { if_(global_id() > n, [&] { out[global_id()] = 1; }); }), "never");
  EXPECT_EQ(stores([](Span<u32> out, Val<u32> n) { for_(0, n, [&](Val<u32>) { out[global_id()] = 1; }); }), "never");
  EXPECT_EQ(stores([](Span<u32> out, Val<u64> n) { if_(global_id() < cast<u32>(n), [&] { out[global_id()] = 1; }); }),
            "never");
  EXPECT_EQ(stores([](Span<u32> out, Val<u32> n) {
              for_(0, n, [](Val<u32> i) { if_(i == 3, [] { return_(); }); });
              out[global_id()] = 1;
            }),
            "never");
}

}  // namespace
}  // namespace reprise::test
