#include <reprise/graph/layout.hpp>

#include <random>

#include "conformance/graph/layout_by_hand.hpp"
#include "conformance/graph/sample_graphs.hpp"
#include "graph/layout/physics.hpp"
#include "graph/layout/start.hpp"

namespace reprise::graph {
namespace {

REPRISE_CONFORMANCE_SUITE(Layouts);

constexpr LayoutModel kModels[] = {LayoutModel::force_atlas2, LayoutModel::fruchterman_reingold,
                                   LayoutModel::spring_electrical};

// With clusters, four in five points lie in one of two specks.
std::vector<Point> scattered(u32 count, u32 dimensions, bool has_clusters = false) {
  std::mt19937 random(count);
  std::vector<Point> points(count);
  for (u32 node = 0; node < count; ++node) {
    const bool is_in_speck = has_clusters && node % 5 != 0;
    for (u32 axis = 0; axis < dimensions; ++axis) {
      const f32 unit = static_cast<f32>(random() >> 8U) * 0x1p-24F - 0.5F;
      points[node][axis] = is_in_speck ? unit + static_cast<f32>(node % 2 * 15) : unit * 40;
    }
  }
  return points;
}

// The root of the mean square of the errors, over that of the values.
template <class Vector>
f64 relative_error(const std::vector<Point>& found, const std::vector<Vector>& expected) {
  f64 errors = 0;
  f64 values = 0;
  for (std::size_t node = 0; node < expected.size(); ++node) {
    for (u32 axis = 0; axis < 3; ++axis) {
      errors += std::pow(found.at(node)[axis] - expected[node][axis], 2);
      values += std::pow(expected[node][axis], 2);
    }
  }
  return std::sqrt(errors / values);
}

f32 distance(const Point& a, const Point& b) { return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]); }

Graph ring(u32 nodes) {
  std::vector<Edge> edges;
  edges.reserve(nodes);
  for (u32 node = 0; node < nodes; ++node) edges.push_back({node, (node + 1) % nodes});
  return Graph::from_edges(nodes, std::move(edges));
}

TEST_P(Layouts, ForcesAndStepsAreThoseOfThePapers) {
  const auto expect_the_papers = [&](const Graph& graph, LayoutOptions options) {
    SCOPED_TRACE(static_cast<int>(options.model));
    options.steps = 20;
    options.repulsion = 1.5;
    options.gravity = 0.25;
    options.start = scattered(graph.node_count(), options.dimensions);
    const Layout found(stream(), graph, options);
    const force::Physics physics = force::physics_for(graph::Run("layout", stream(), graph, {}), options);
    LayoutByHand expected(graph, options, physics.longest_move, physics.shortest_move);
    EXPECT_LT(relative_error(found.forces().vector(), expected.forces()), 1e-5);
    found.step(6);
    for (int step = 0; step < 6; ++step) expected.step();
    EXPECT_LT(relative_error(found.positions().vector(), expected.positions), 1e-3);
  };
  const Graph directed = skewed_graph(30, 400, Direction::directed, true);
  const Graph undirected = skewed_graph(30, 400, Direction::undirected, true);
  for (const LayoutModel model : kModels) {
    expect_the_papers(directed, {.model = model});
    expect_the_papers(undirected, {.model = model, .dimensions = 3, .weighted = true});
  }
  expect_the_papers(undirected, {.lin_log = true});
}

TEST_P(Layouts, TheTreeWithEveryCellOpenedGivesTheExactForces) {
  for (const u32 nodes : {2U, 8U, 33U, 129U}) {
    const Graph graph = Graph::from_edges(nodes, {});
    const Layout exact(stream(), graph);
    const Layout opened(stream(), graph, {.exact_up_to = 0, .theta = 0});
    EXPECT_LT(relative_error(opened.forces().vector(), exact.forces().vector()), 1e-5) << nodes;
  }
}

TEST_P(Layouts, TheApproximationIsNearForEvenAndForClusteredNodes) {
  const bool is_slow = device().info().kind == DeviceKind::software;
  const Graph graph = Graph::from_edges(is_slow ? 400 : 10'000, {});
  const auto expect_near = [&](LayoutModel model, u32 dimensions, bool has_clusters) {
    LayoutOptions options{.model = model,
                          .dimensions = dimensions,
                          .gravity = 0,
                          .exact_up_to = kNone,
                          .start = scattered(graph.node_count(), dimensions, has_clusters)};
    const std::vector<Point> exact = Layout(stream(), graph, options).forces().vector();
    options.exact_up_to = 0;
    const f64 error = relative_error(Layout(stream(), graph, options).forces().vector(), exact);
    EXPECT_LT(error, 0.015);
    options.theta = 0.3;
    EXPECT_LT(relative_error(Layout(stream(), graph, options).forces().vector(), exact), error / 2);
  };
  expect_near(LayoutModel::force_atlas2, 2, true);
  expect_near(LayoutModel::spring_electrical, 3, false);
}

TEST_P(Layouts, TwoNodesOnAnEdgeRestWhereTheirForcesBalance) {
  const f64 lengths[] = {std::sqrt(2.0 * 2 * 2), 1, std::pow(0.2, 0.25)};
  for (const LayoutModel model : kModels) {
    const Values<Point> at =
        layout(stream(), star(1, Direction::directed), {.model = model, .steps = 40, .gravity = 0});
    EXPECT_NEAR(distance(at[0], at[1]), lengths[static_cast<int>(model)], 0.03);
  }
}

TEST_P(Layouts, AMeshHasNoFoldAndOtherComponentsRestNearIt) {
  constexpr u32 kSide = 10;
  std::vector<Edge> edges{{kSide * kSide, kSide * kSide + 1}};
  for (u32 node = 0; node < kSide * kSide; ++node) {
    if (node % kSide > 0) edges.push_back({node, node - 1});
    if (node >= kSide) edges.push_back({node, node - kSide});
  }
  const Graph mesh = Graph::from_edges(kSide * kSide + 3, std::move(edges));
  for (const LayoutModel model : kModels) {
    const Values<Point> at = layout(stream(), mesh, {.model = model, .steps = 12});
    int turning = 0;
    for (u32 node = kSide; node < kSide * kSide; ++node) {
      if (node % kSide == 0) continue;
      const auto along = [&](u32 back, u32 axis) { return at[node - back][axis] - at[node][axis]; };
      turning += along(1, 0) * along(kSide, 1) > along(1, 1) * along(kSide, 0) ? 1 : -1;
    }
    EXPECT_EQ(std::abs(turning), 81) << static_cast<int>(model);
    for (const Point& each : at) EXPECT_LT(distance(each, {}), 2 * distance(at[0], at[kSide * kSide - 1]));
  }
}

TEST_P(Layouts, ASeedGivesTheSameBitsHoweverTheStepsAreDivided) {
  const Graph graph = skewed_graph(40, 200, Direction::directed);
  LayoutOptions options{.steps = 5, .seed = 7, .exact_up_to = 0};
  const Values<Point> whole = layout(stream(), graph, options);
  std::vector<u64> done;
  const Layout watched(stream(), graph, options, {.progress = [&](const Progress& now) { done.push_back(now.done); }});
  watched.step(3);
  EXPECT_EQ(done.at(0), 1U);
  EXPECT_EQ(done.back(), 3U);
  static_cast<void>(watched.forces());
  watched.step();
  watched.step(0);
  watched.step();
  EXPECT_EQ(watched.steps_taken(), 5U);
  EXPECT_EQ(watched.positions(), whole);
  for (const Point& at : whole) EXPECT_EQ(at[2], 0);
  options.seed = u64{7} << 32U;
  EXPECT_NE(layout(stream(), graph, options), whole);
  EXPECT_NE(layout(stream(), graph, {.steps = 0, .random_start = true}), layout(stream(), graph, {.steps = 0}));
}

TEST_P(Layouts, APinnedNodeStaysAndDrawsItsNeighboursUntilItIsFreed) {
  const Layout moving(
      stream(), ring(6),
      {.model = LayoutModel::fruchterman_reingold, .steps = 30, .gravity = 0, .pins = {{2, {1, -2, 0}}}});
  moving.step(30);
  EXPECT_EQ(moving.positions()[2], (Point{1, -2, 0}));
  moving.pin(2, {9, 0, 0});
  moving.step(30);
  EXPECT_GT(distance(moving.positions()[3], {9, 0, 0}), 4);
  moving.reheat();
  moving.step(30);
  EXPECT_EQ(moving.positions()[2], (Point{9, 0, 0}));
  EXPECT_LT(distance(moving.positions()[3], {9, 0, 0}), 2);
  moving.unpin(2);
  moving.step(30);
  EXPECT_NE(moving.positions()[2], (Point{9, 0, 0}));
}

TEST_P(Layouts, NodesThatStartInOnePlacePart) {
  for (const u32 exact_up_to : {0U, kNone}) {
    const Values<Point> at =
        layout(stream(), star(39, Direction::undirected),
               {.steps = 10, .exact_up_to = exact_up_to, .start = std::vector(40, Point{3, 3, 0})});
    for (u32 node = 2; node < 40; ++node) EXPECT_GT(distance(at[node], at[node - 1]), 0.1F);
  }
}

TEST_P(Layouts, ExtremesLeaveEveryCoordinateFinite) {
  EXPECT_TRUE(layout(stream(), Graph::from_edges(0, {})).empty());
  const Graph heavy = Graph::from_edges(3, {{0, 1}, {1, 2}, {2, 2}}, Direction::directed, {3e38F, 0, 3e38F});
  for (const LayoutModel model : kModels) {
    const LayoutOptions far{.model = model,
                            .steps = 3,
                            .repulsion = 1e6,
                            .gravity = 1e6,
                            .weighted = true,
                            .start = {{1e8F, 1e8F, 0}, {-1e8F, 0, 0}, {-1e8F, 1e-30F, 0}}};
    for (const Point& at : layout(stream(), heavy, far)) EXPECT_LT(distance(at, {}), 2e8F);
    EXPECT_LT(distance(layout(stream(), Graph::from_edges(1, {}), {.model = model, .steps = 3, .gravity = 0})[0], {}),
              2);
  }
}

TEST_P(Layouts, CanBeStoppedLookedAtAndReleased) {
  const Graph graph = ring(5);
  const std::stop_source source;
  const Layout moving(stream(), graph, {},
                      {.progress = [&](const Progress&) { source.request_stop(); },
                       .stop = source.get_token(),
                       .leave_on_device = true});
  EXPECT_TRUE(test::fails_with(ErrorCode::cancelled, {"layout"}, [&] { moving.step(1'000'000); }));
  EXPECT_EQ(moving.steps_taken(), 1U);
  const u64 uploaded_bytes = stats_of(graph).uploaded_bytes;
  EXPECT_EQ(layout(stream(), graph, {.steps = 1}), stream().read(moving.positions().buffer()));
  EXPECT_EQ(stats_of(graph).uploaded_bytes, uploaded_bytes);
  release(graph);
  EXPECT_TRUE(test::fails_with(ErrorCode::disposed, {"layout"}, [&] { moving.reheat(); }));
}

TEST_P(Layouts, FindingTheStartCanBeStopped) {
  const std::stop_source source;
  const graph::Run run("layout", stream(), ring(20), {.stop = source.get_token()});
  const force::Physics physics = force::physics_for(run, {});
  const force::Survey survey(run);
  source.request_stop();
  EXPECT_TRUE(test::fails_with(ErrorCode::cancelled, {"layout"}, [&] { force::Survey{run}; }));
  EXPECT_TRUE(test::fails_with(ErrorCode::cancelled, {"layout"}, [&] { force::unfolded_start(run, survey, physics); }));
}

TEST_P(Layouts, RefusesWhatCannotBe) {
  const Graph graph = Graph::from_edges(2, {{0, 1}}, Direction::directed, {-1});
  const auto is_refused = [&](const LayoutOptions& options, std::string_view fragment) {
    return test::fails_with(ErrorCode::invalid_argument, {fragment}, [&] { layout(stream(), graph, options); });
  };
  EXPECT_TRUE(is_refused({.dimensions = 4}, "`dimensions`"));
  EXPECT_TRUE(is_refused({.repulsion = 0}, "`repulsion`"));
  EXPECT_TRUE(is_refused({.gravity = std::nan("")}, "`gravity`"));
  EXPECT_TRUE(is_refused({.theta = 1}, "`theta`"));
  EXPECT_TRUE(is_refused({.model = LayoutModel::spring_electrical, .lin_log = true}, "`lin_log`"));
  EXPECT_TRUE(is_refused({.weighted = true}, "not negative"));
  EXPECT_TRUE(is_refused({.start = {{0, 0, 0}}}, "length of `start`"));
  EXPECT_TRUE(is_refused({.start = {{0, 0, 0}, {0, 0, 1}}}, "0 in z"));
  EXPECT_TRUE(is_refused({.pins = {{2, {}}}}, "less than 2"));
  EXPECT_TRUE(is_refused({.pins = {{1, {}}, {1, {}}}}, "pinned once"));
  const Layout moving(stream(), graph);
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, {"nan"}, [&] { moving.pin(0, {std::nanf(""), 0, 0}); }));
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, {"less than 2"}, [&] { moving.unpin(2); }));
}

}  // namespace
}  // namespace reprise::graph
