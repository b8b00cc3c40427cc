#include "backends/vulkan/table.hpp"

#include <algorithm>
#include <cstring>

#include "backends/vulkan/grid_kernels.hpp"
#include "base/store_fence.hpp"

namespace reprise::vulkan {
namespace {

void store(Position to, std::span<const u64> words) {
  if (!words.empty()) std::memcpy(to.host, words.data(), words.size_bytes());
  // The memory may be write-combined, and another thread may make the submission.
  detail::fence_stores();
}

}  // namespace

/// Writes one of a table's command buffers.
class Table::Recorder {
 public:
  Recorder(const Context& context, Table& table, const Pipeline* gate, VkCommandBufferUsageFlags usage,
           std::span<const u64> known_grids = {})
      : table_(table), gate_(gate), known_grids_(known_grids), writer_(context, table.pool_.allocate(), usage) {}

  void load_words() {
    const u64 replay_bytes = u64{8} * table_.plan_.replay_words;
    const u64 grid_bytes = sizeof(GridRecord) * table_.schedule_.variable_grids.size();
    if (replay_bytes == 0 || table_.is_mapped()) return;
    const Position from = *table_.host_words_ + 8;
    next().copy(from, table_.position(), replay_bytes);
    if (grid_bytes != 0)
      writer_.copy(from + replay_bytes, table_.position(table_.schedule_.first_variable_record), grid_bytes);
  }

  /// Ends with the gate that follows the `enter` of the section's loop, or else the `advance` of `around`.
  void section(const Section& section, const ScheduledLoop* around, JobList jobs) {
    for (const Wave& wave : section.waves) {
      if (wave.counts.count != 0) gate(wave.counts, {});
      next();
      for (const ScheduledLaunch& launch : wave.launches) dispatch(launch);
    }
    const ScheduledLoop* loop = section.loop ? section.loop.get() : around;
    if (loop == nullptr) return;
    std::array<u64, kGateWords + 2> words{};
    words[kGateGo] = loop->plan->go_address + 1;
    words[kGateFrom] = section.region;
    words[kGateIfGo] = loop->body.front().region;
    words[kGateIfStop] = loop->region_after;
    gate(jobs, words);
  }

  void batch(const ScheduledLoop& loop, JobList jobs) {
    for (u64 turn = 0; turn < loop.turns; ++turn) {
      for (const Section& part : loop.body) {
        section(part, &loop, jobs);
        if (part.loop) batch(*part.loop, jobs);
      }
    }
  }

  VkCommandBuffer finish() { return writer_.finish(); }

 private:
  /// The writer, for commands that follow all so far.
  CommandWriter& next() {
    if (std::exchange(has_begun_, true)) writer_.barrier();
    return writer_;
  }

  void dispatch(ScheduledLaunch launch) {
    // The records of variable grids come before all others.
    const std::size_t word = launch.record ? *launch.record - table_.schedule_.first_variable_record : ~std::size_t{0};
    if (word < known_grids_.size()) {
      std::copy_n(&known_grids_[word], kGridWords, launch.grid.emplace().begin());
      launch.record.reset();
    }
    const Position record = table_.position(launch.record.value_or(0));
    writer_.dispatch({.pipeline = static_cast<const Pipeline&>(*launch.launch->program),
                      .grid = launch.grid ? &*launch.grid : nullptr,
                      .record = launch.record ? &record : nullptr,
                      .slots = launch.launch->arguments,
                      .table = table_.position().address,
                      .spilled = table_.position(launch.spilled).address});
  }

  void gate(JobList jobs, std::array<u64, kGateWords + 2> words) {
    words[kGateTable] = table_.position().address;
    words[kGateRegionAddress] = table_.position(table_.schedule_.region).address;
    words[kGateFirstJobAddress] = table_.position(jobs.first).address;
    words[kGateJobCount] = jobs.count;
    words[kGateHostAddress] = table_.host_words_->address;
    next().dispatch({.pipeline = *gate_, .grid = &kOneGroup, .words = words, .writes_grid_records = true});
  }

  const Table& table_;
  const Pipeline* gate_;
  std::span<const u64> known_grids_;
  CommandWriter writer_;
  bool has_begun_ = false;
};

Table::Table(const Context& context, const detail::Plan& plan, const Schedule& schedule, const Pipeline* gate,
             std::span<const u64> words, BlockPool& device_blocks, BlockPool& host_blocks)
    : plan_(plan),
      schedule_(schedule),
      first_grids_(words.begin() + plan.replay_words, words.end()),
      words_(device_blocks.take(8 * (plan.replay_words + plan.constants.size() + schedule.extra_words.size()))),
      host_words_(
          host_blocks.take(8 + u64{8} * plan.replay_words + sizeof(GridRecord) * schedule.variable_grids.size())),
      pool_(context, 0) {
  for (const Section& section : schedule.sections) {
    Stage& stage = stages_.emplace_back();
    const auto record_section = [&](std::span<const u64> known_grids) {
      Recorder straight(context, *this, gate, 0, known_grids);
      if (stages_.size() == 1) straight.load_words();
      straight.section(section, nullptr, section.loop ? section.loop->jobs : JobList{});
      return straight.finish();
    };
    stage.section = record_section({});
    stage.fitted_section = first_grids_.empty() ? stage.section : record_section(first_grids_);
    if (!section.loop) continue;
    Recorder turns(context, *this, gate, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    turns.batch(*section.loop, section.loop->jobs);
    stage.batch = turns.finish();
  }
}

void Table::initialise(Batcher& batcher) const {
  std::vector<u64> words(plan_.replay_words);
  words.insert(words.end(), plan_.constants.begin(), plan_.constants.end());
  words.insert(words.end(), schedule_.extra_words.begin(), schedule_.extra_words.end());
  words[plan_.table_address] = position().address;
  is_mapped() ? store(position(), words) : batcher.write(position(), words);
}

bool Table::fits(std::span<const u64> words) const {
  return std::ranges::equal(words.subspan(plan_.replay_words), first_grids_);
}

void Table::fill(std::span<const u64> words) const {
  if (!is_mapped()) return store(*host_words_ + 8, words);
  store(position(), words.first(plan_.replay_words));
  store(position(schedule_.first_variable_record), words.subspan(plan_.replay_words));
}

bool Table::is_in_loop() const {
  u64 region = 0;
  std::memcpy(&region, host_words_->host, sizeof region);
  return region != kOutsideLoops;
}

}  // namespace reprise::vulkan
