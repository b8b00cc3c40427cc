#include "backends/vulkan/executable.hpp"

#include <algorithm>

namespace reprise::vulkan {
namespace {

/// Further replays on a queue are held back until one of its tables is free.
constexpr std::size_t kMostTables = 8;
constexpr u64 kMostBatchesInRound = 64;
constexpr u64 kUnknown = ~u64{0};

}  // namespace

class Executable::Replay final : public Rounds {
 public:
  Replay(const Executable& executable, Seat& seat, std::vector<u64> words)
      : executable_(executable), seat_(seat), words_(std::move(words)) {}

  [[nodiscard]] Tick ready_at() const override { return seat_.busy_until; }

  bool next(std::vector<VkCommandBuffer>& round, Tick tick) override {
    const Table& table = *seat_.table;
    seat_.busy_until = tick;
    if (!is_looping_) {
      table.fill(words_);
    } else if (!table.is_in_loop()) {
      end_stage();
    }
    for (; stage_ < table.stages().size(); end_stage()) {
      const Table::Stage& stage = table.stages()[stage_];
      if (!is_looping_) round.push_back(table.fits(words_) ? stage.fitted_section : stage.section);
      const ScheduledLoop* loop = executable_.schedule_.sections[stage_].loop.get();
      if (loop != nullptr && !add_batches(*loop, stage.batch, round)) return false;
    }
    --seat_.replays;
    return true;
  }

 private:
  void end_stage() {
    ++stage_;
    is_looping_ = false;
    batches_ = 0;
  }

  /// True if the loop is sure to end within them.
  bool add_batches(const ScheduledLoop& loop, VkCommandBuffer batch, std::vector<VkCommandBuffer>& round) {
    const u64 enough = most_batches(loop);
    // Rounds grow with the loop, so a long one is seldom looked at, and a fifth of it at most is empty turns.
    const bool is_predictable = !loop.plan->ends_early && enough != kUnknown;
    const u64 count = std::min({is_predictable ? enough : batches_ / 4 + 1, enough - batches_, kMostBatchesInRound});
    round.insert(round.end(), count, batch);
    batches_ += count;
    is_looping_ = true;
    return batches_ == enough;
  }

  /// A batch is sure to make progress only if it holds no other loop, or room for all that loop's turns.
  [[nodiscard]] u64 most_batches(const ScheduledLoop& loop) const {
    for (const Section& section : loop.body) {
      if (section.loop && most_batches(*section.loop) > 1) return kUnknown;
    }
    const detail::Plan& plan = *executable_.plan_;
    const detail::Slot slot = loop.plan->max_turns;
    const u64 turns = plan.is_constant(slot) ? plan.constant(slot) : words_[slot];
    return turns / loop.turns + (turns % loop.turns != 0 ? 1 : 0);
  }

  const Executable& executable_;
  Seat& seat_;
  std::vector<u64> words_;
  std::size_t stage_ = 0;
  bool is_looping_ = false;
  u64 batches_ = 0;
};

Executable::Executable(const Context& context, std::shared_ptr<const detail::Plan> plan, GridKernels& kernels,
                       BlockPool& device_blocks, BlockPool& host_blocks)
    : context_(context),
      plan_(std::move(plan)),
      schedule_(make_schedule(*plan_, context.adapter.features)),
      gate_(schedule_.uses_gate ? &kernels.gate() : nullptr),
      device_blocks_(device_blocks),
      host_blocks_(host_blocks) {}

Executable::Seat& Executable::choose_seat(std::span<const u64> words, detail::QueueIndex queue, Batcher& batcher,
                                          Submitter& submitter) {
  std::list<Seat>& seats = seats_[queue];
  const auto is_free = [&](const Seat& seat) {
    return seat.replays == 0 && submitter.has_reached_tick(queue, seat.busy_until);
  };
  if (seats.size() == kMostTables || (!seats.empty() && is_free(seats.front()))) {
    seats.splice(seats.end(), seats, seats.begin());
    return seats.back();
  }
  auto table = std::make_unique<Table>(context_, *plan_, schedule_, gate_, words, device_blocks_, host_blocks_);
  table->initialise(batcher);
  seats.emplace_back().table = std::move(table);
  return seats.back();
}

void Executable::replay(std::span<const u64> words, detail::QueueIndex queue, Batcher& batcher, Submitter& submitter) {
  std::vector<u64> all_words;
  all_words.reserve(words.size() + kGridWords * schedule_.variable_grids.size());
  all_words.assign(words.begin(), words.end());
  for (const detail::PlanLaunch* launch : schedule_.variable_grids) {
    const GridRecord record = grid_of(*launch, *plan_, words, context_.adapter.features);
    all_words.insert(all_words.end(), record.begin(), record.end());
  }
  Seat& seat = choose_seat(all_words, queue, batcher, submitter);
  batcher.flush();
  ++seat.replays;
  submitter.push(queue, std::make_unique<Replay>(*this, seat, std::move(all_words)));
}

}  // namespace reprise::vulkan
