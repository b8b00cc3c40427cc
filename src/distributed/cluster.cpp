// Rank 0 runs the command as one process does, and gives the other ranks their orders. It alone reports errors: a rank
// that fails leaves with its cause, which reaches rank 0 at its next step.

#include "cli/graph/cluster.hpp"

#include <malloc.h>

#include <exception>
#include <optional>

#include "base/errors.hpp"
#include "distributed/algorithms.hpp"

namespace reprise::cli {
namespace {

struct Order {
  enum class Task : u8 { read, find, name, pagerank, components, bfs, name_all, finish };

  Task task = Task::finish;
  f64 damping = 0;
  f64 tolerance = 0;
  u32 max_iterations = 0;
  std::optional<u32> iterations = {};
  bool weighted = false;
  u32 node = 0;
  graph::BfsOptions bfs = {};
};
using Task = Order::Task;

class MpiCluster final : public Cluster {
 public:
  MpiCluster(const DeviceArguments& device, const std::string& file, const graph::ReadOptions& read,
             const graph::RunOptions& run)
      : ranks_(Communicator({device.name, device.options})), file_(file), read_(read), run_(run) {}
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;
  ~MpiCluster() override {
    if (!leads() || std::uncaught_exceptions() > 0) return;
    try {
      announce({Task::finish});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the result was whole before that rank went
    }
  }

  [[nodiscard]] bool leads() const { return ranks_.rank() == 0; }
  [[nodiscard]] Device device() const override { return ranks_.communicator().device(); }
  [[nodiscard]] u64 edge_count() const override { return share_.value().edge_count; }
  [[nodiscard]] bool is_weighted() const override { return share_.value().is_weighted; }

  graph::Graph read() override {
    announce({Task::read});
    read_share();
    return share_.value().nodes;
  }

  std::optional<u32> find(const std::string& id) override {
    announce({Task::find});
    return find_node({id.begin(), id.end()});
  }

  std::string id(u32 node) override {
    announce({.task = Task::name, .node = node});
    return id_of(ranks_, share_.value(), node);
  }

  graph::Graph named_nodes() override {
    announce({Task::name_all});
    return gather_ids();
  }

  graph::PageRank pagerank(const graph::PageRankOptions& options) override {
    announce({Task::pagerank, options.damping, options.tolerance, options.max_iterations, options.iterations,
              options.weighted});
    return run_pagerank(options);
  }

  graph::Components components(const graph::ComponentsOptions& options) override {
    if (options.strong && share_.value().nodes.is_directed()) {
      throw Error(ErrorCode::invalid_argument, "--distributed finds weak components only; leave it out, or --strong");
    }
    announce({Task::components});
    return distributed::components(ranks_, take_share(), run_);
  }

  graph::Bfs bfs(u32 source, const graph::BfsOptions& options) override {
    announce({.task = Task::bfs, .node = source, .bfs = options});
    return distributed::bfs(ranks_, take_share(), source, options, run_);
  }

  void obey() {
    try {
      while (carry_out(announce({}))) {
      }
    } catch (...) {
      const Error error = detail::current_error("graph");
      ranks_.leave(detail::reworded(error, "on rank " + std::to_string(ranks_.rank()) + ": " + error.what()));
    }
  }

 private:
  /// Gives rank 0's.
  Order announce(const Order& order) const { return ranks_.all_gather(order).front(); }

  bool carry_out(const Order& order) {
    switch (order.task) {
      case Task::read: read_share(); break;
      case Task::find: find_node({}); break;
      case Task::name: id_of(ranks_, share_.value(), order.node); break;
      case Task::name_all: gather_ids(); break;
      case Task::pagerank:
        run_pagerank({.damping = order.damping,
                      .tolerance = order.tolerance,
                      .max_iterations = order.max_iterations,
                      .iterations = order.iterations,
                      .weighted = order.weighted});
        break;
      case Task::components: distributed::components(ranks_, take_share(), run_); break;
      case Task::bfs: distributed::bfs(ranks_, take_share(), order.node, order.bfs, run_); break;
      case Task::finish: return false;
    }
    return true;
  }

  void read_share() {
    share_.emplace(distributed::read_share(ranks_, file_, read_));
    malloc_trim(0);
  }

  std::optional<u32> find_node(std::vector<char> id) {
    ranks_.broadcast(id);
    return distributed::find_node(ranks_, share_.value(), {id.data(), id.size()});
  }

  graph::Graph gather_ids() {
    // Its pool keeps the host's memory.
    if (device().info().kind == DeviceKind::cpu) device().close();
    malloc_trim(0);
    graph::Graph nodes = distributed::named_nodes(ranks_, share_.value(), file_, read_);
    share_.value().dealt_ids.reset();
    return nodes;
  }

  graph::PageRank run_pagerank(graph::PageRankOptions options) {
    for (std::vector<f64>* values : {&options.personalization, &options.dangling, &options.start})
      ranks_.broadcast(*values);
    return distributed::pagerank(ranks_, take_share(), options, run_);
  }

  distributed::Share take_share() {
    distributed::Share& share = share_.value();
    return {share.nodes,       share.dealt_ids,        share.edge_count,
            share.is_weighted, std::move(share.edges), std::move(share.weights)};
  }

  distributed::Ranks ranks_;
  const std::string& file_;
  const graph::ReadOptions& read_;
  const graph::RunOptions& run_;
  std::optional<distributed::Share> share_;
};

}  // namespace

void enter_distributed_program() {
  // Left to itself, glibc keeps freed arrays of up to 32 MiB, which adds each stage's memory to the next's.
  constexpr int kLeastMappedBytes = 1 << 20U;
  mallopt(M_MMAP_THRESHOLD, kLeastMappedBytes);
}

std::unique_ptr<Cluster> join_cluster(const DeviceArguments& device, const std::string& file,
                                      const graph::ReadOptions& read, const graph::RunOptions& run) {
  auto cluster = std::make_unique<MpiCluster>(device, file, read, run);
  if (cluster->leads()) return cluster;
  cluster->obey();
  return nullptr;
}

}  // namespace reprise::cli
