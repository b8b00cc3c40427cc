#include "lang/tracing_test.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

enum class Reach : u8 { group, subgroup, neither };

/// Who reaches the place together where `around` calls its second argument.
template <class Around>
Reach reach(const Around& around, const KernelOptions& options = {}) {
  const auto is_accepted = [&](void (*meet)()) {
    const std::string error = error_of([&](Span<u32> x) { around(x, meet); }, options);
    EXPECT_THAT(error, testing::AnyOf("", HasSubstr("divergent condition")));
    return error.empty();
  };
  const bool by_subgroup = is_accepted([] { subgroup_any(true); });
  const bool by_group = is_accepted([] { barrier(); });
  EXPECT_EQ(is_accepted([] { group_any(true); }), by_group);
  return by_group ? Reach::group : by_subgroup ? Reach::subgroup : Reach::neither;
}

using X = Span<u32>;
using Meet = void (*)();

Reach under(detail::FunctionRef<Val<u32>(X)> value, const KernelOptions& options = {}) {
  return reach([&](X x, Meet meet) { if_(value(x) == 0, [&] { meet(); }); }, options);
}

TEST(Uniformity, TheErrorNamesTheOperationAndTheCondition) {
  constexpr u32 kBranch = __LINE__ + 2;
  const auto body = [](X x) {
    if_(global_id() >= x.size(), [] { return_(); });
    barrier();
  };
  EXPECT_EQ(error_of(body), "kernel \"k\" at uniformity_test.cpp:" + std::to_string(kBranch + 1) +
                                ": all of a group must reach this barrier together, but the divergent condition at "
                                "uniformity_test.cpp:" +
                                std::to_string(kBranch) + " may keep some from it");
}

TEST(Uniformity, AGroupAgreesOnItsIdsSizesVotesAndUniformLoads) {
  EXPECT_EQ(under([](X x) { return group_id() + group_count() + x.size() + subgroup_size(); }), Reach::group);
  EXPECT_EQ(under([](X x) { return x[group_id()] + Shared<u32>(2)[1] + x.load_or(9, 0); }), Reach::group);
  EXPECT_EQ(under([](X) { return cast<u32>(group_any(local_id() == 0)); }), Reach::group);
  EXPECT_EQ(under([](X) { return global_id(1) + local_id(2); }), Reach::group);
}

TEST(Uniformity, ASubgroupAlsoAgreesOnItsIdReductionsAndBroadcasts) {
  EXPECT_EQ(under([](X x) { return x[subgroup_id()].load(); }), Reach::subgroup);
  EXPECT_EQ(under([](X) { return subgroup_reduce(local_id()); }), Reach::subgroup);
  EXPECT_EQ(under([](X) { return cast<u32>(subgroup_ballot(local_id() == 0)); }), Reach::subgroup);
  EXPECT_EQ(under([](X) { return subgroup_shuffle(local_id(), subgroup_id()); }), Reach::subgroup);
}

TEST(Uniformity, NobodyAgreesOnWhatBelongsToOneInvocation) {
  EXPECT_EQ(under([](X) { return global_id(1); }, {.group_size = {8, 8}}), Reach::neither);
  EXPECT_EQ(under([](X x) { return x[subgroup_lane()].load(); }), Reach::neither);
  EXPECT_EQ(under([](X x) { return x.load_wide<4>(local_id())[3]; }), Reach::neither);
  EXPECT_EQ(under([](X x) { return atomic_add(x[0], 1); }), Reach::neither);
  EXPECT_EQ(under([](X) { return Local<u32>(1)[0].load(); }), Reach::neither);
  EXPECT_EQ(under([](X) { return subgroup_inclusive_scan(group_id()); }), Reach::neither);
  EXPECT_EQ(under([](X) { return subgroup_shuffle(local_id(), local_id()); }), Reach::neither);
}

Val<bool> divergent() { return local_id() == 0; }

TEST(Uniformity, AVariableDivergesWithTheConditionsThatItIsAssignedUnder) {
  const auto after = [](detail::FunctionRef<void(Var<u32>&)> assign) {
    return under([&](X) {
      Var<u32> v;
      assign(v);
      return v.load();
    });
  };
  EXPECT_EQ(after([](Var<u32>& v) { if_(group_id() == 0, [&] { v = 1; }); }), Reach::group);
  EXPECT_EQ(after([](Var<u32>& v) { if_(subgroup_id() == 0, [&] { v = 1; }); }), Reach::subgroup);
  EXPECT_EQ(after([](Var<u32>& v) { if_(divergent(), [&] { v = 1; }); }), Reach::neither);
  EXPECT_EQ(after([](Var<u32>& v) { for_(0, local_id(), [&] { ++v; }); }), Reach::neither);
  EXPECT_EQ(after([](Var<u32>& v) { for_(0, 9, [&] { ++v, if_(divergent(), [] { break_(); }); }); }), Reach::neither);
  EXPECT_EQ(after([](Var<u32>& v) { for_(0, 9, [&] { ++v, if_(divergent(), [] { continue_(); }); }); }), Reach::group);
  EXPECT_EQ(after([](Var<u32>& v) { for_(0, 9, [&] { if_(divergent(), [] { continue_(); }), ++v; }); }),
            Reach::neither);
  EXPECT_EQ(after([](Var<u32>& v) { v = local_id(), v = group_id(); }), Reach::group);
  EXPECT_EQ(after([](Var<u32>& v) { v = local_id(), if_(group_id() == 0, [&] { v = 0; }); }), Reach::neither);
  EXPECT_EQ(after([](Var<u32>& v) { v = local_id(), for_(0, group_id(), [&] { v = 0; }); }), Reach::neither);
  const auto leaves_early = [](Var<u32>& v) {
    for_(0, 9, [&] {
      if_(group_id() == 0, [&] { v = local_id(), break_(); });
      v = 0;
    });
  };
  EXPECT_EQ(after(leaves_early), Reach::neither);
}

TEST(Uniformity, InvocationsMeetAgainAfterABranchOrALoop) {
  EXPECT_EQ(reach([](X x, Meet meet) { if_(divergent(), [&] { x[0] = 1; }), meet(); }), Reach::group);
  EXPECT_EQ(reach([](X, Meet meet) { for_(0, local_id(), [] { break_(); }), meet(); }), Reach::group);
}

TEST(Uniformity, ADivergentJumpCountsForAllThatItSkips) {
  const auto in_loop = [](bool meets_first, void (*jump)()) {
    return reach([&](X, Meet meet) {
      for_(0, 9, [&] {
        if (meets_first) meet();
        if_(divergent(), [&] { jump(); });
        if (!meets_first) meet();
      });
    });
  };
  EXPECT_EQ(in_loop(true, [] { break_(); }), Reach::neither);
  EXPECT_EQ(in_loop(true, [] { return_(); }), Reach::neither);
  EXPECT_EQ(in_loop(true, [] { continue_(); }), Reach::group);
  EXPECT_EQ(in_loop(false, [] { continue_(); }), Reach::neither);
  EXPECT_EQ(in_loop(true, [] { for_(0, 2, [] { return_(); }); }), Reach::neither);
  EXPECT_EQ(in_loop(true, [] { for_(0, 2, [] { break_(); }); }), Reach::group);
  EXPECT_EQ(reach([](X, Meet meet) { for_(0, local_id(), [] { return_(); }), meet(); }), Reach::neither);
  EXPECT_EQ(reach([](X, Meet meet) { if_(subgroup_id() == 0, [] { return_(); }), meet(); }), Reach::subgroup);
  EXPECT_EQ(reach([](X x, Meet meet) { for_(global_id(), x.size(), 256, [&] { meet(); }); }), Reach::neither);
}

TEST(Uniformity, DivergenceTravelsRoundALoop) {
  const auto loop = [](bool reduces) {
    return reach([&](X, Meet meet) {
      Var<u32> a;
      Var<u32> b;
      while_([&] { return a == 0; },
             [&] {
               meet();
               a = b;
               b = local_id();
               if (reduces) b = subgroup_reduce(b);
             });
    });
  };
  EXPECT_EQ(loop(true), Reach::subgroup);
  EXPECT_EQ(loop(false), Reach::neither);
}

TEST(Uniformity, TheRightSideOfALazyOperatorIsABranch) {
  EXPECT_EQ(reach([](X, Meet meet) { static_cast<void>(divergent() && [&] { return meet(), divergent(); }); }),
            Reach::neither);
}

}  // namespace
}  // namespace reprise::test
