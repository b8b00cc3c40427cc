// Random commands, captures, drops and injected faults on several streams, held against a model that runs each command
// at once and keeps a state for each element.

#include <algorithm>
#include <random>
#include <set>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Model);

constexpr u32 kElements = 8;
constexpr u32 kBuffers = 4;
constexpr u32 kStreams = 5;
constexpr int kStepsPerSequence = 40;

struct Cell {
  enum class State : u8 { unwritten, failed, computed };
  State state = State::unwritten;
  /// Unknown where a kernel bound the element and skipped it.
  std::optional<u32> value = {};
  /// The ranges of the failed `poke`s, which a repeat takes back, and whether another failure lies under them.
  std::set<std::pair<u32, u32>> failed_pokes = {};
  bool has_other_failure = false;
};
using Cells = std::vector<Cell>;

/// A slice, on the device and in the model.
struct Piece {
  Buffer<u32> buffer;
  std::shared_ptr<Cells> whole;
  u32 first = 0;

  [[nodiscard]] u32 size() const { return static_cast<u32>(buffer.size()); }
  [[nodiscard]] std::span<Cell> cells() const { return std::span(*whole).subspan(first, size()); }
  [[nodiscard]] std::ptrdiff_t count(Cell::State state) const {
    return std::ranges::count(cells(), state, &Cell::state);
  }
  [[nodiscard]] bool has_failed() const { return count(Cell::State::failed) > 0; }
  [[nodiscard]] bool is_usable_input() const { return !has_failed() && count(Cell::State::unwritten) < size(); }
  void fail() const { std::ranges::fill(cells(), Cell{.state = Cell::State::failed, .has_other_failure = true}); }
};

struct Addition {
  Piece in;
  Piece out;
  u32 amount;

  void launch(const Stream& stream) const { stream.launch(add, threads(in.size()), in.buffer, out.buffer, amount); }
  void compute() const {
    for (u32 index = 0; index < in.size(); ++index) {
      const std::optional<u32> value = in.cells()[index].value;
      out.cells()[index] = {Cell::State::computed, value ? std::optional(*value + amount) : std::nullopt};
    }
  }
};

// A replay is one command: all of its outputs are computed, or all of them fail.
void model_replay(const std::vector<Addition>& additions, bool is_refused = false) {
  for (const Addition& addition : additions) {
    is_refused = is_refused || !addition.in.is_usable_input();
    addition.compute();
  }
  for (const Addition& addition : additions) {
    if (is_refused) addition.out.fail();
  }
}

bool reads_a_failure(const std::vector<Addition>& additions) {
  std::map<Cells*, Cells> saved;
  for (const Addition& addition : additions) saved.try_emplace(addition.out.whole.get(), *addition.out.whole);
  bool found = false;
  for (const Addition& addition : additions) {
    found = found || addition.in.has_failed();
    addition.compute();
  }
  for (auto& [cells, before] : saved) std::ranges::copy(before, cells->begin());
  return found;
}

void expect_read(std::span<const Cell> cells, detail::FunctionRef<Values()> read) {
  const bool is_computed =
      std::ranges::all_of(cells, [](const Cell& cell) { return cell.state == Cell::State::computed; });
  try {
    const Values values = read();
    ASSERT_TRUE(is_computed) << "a read returned bytes that were never computed";
    for (std::size_t index = 0; index < cells.size(); ++index) {
      EXPECT_EQ(values[index], cells[index].value.value_or(values[index]));
    }
  } catch (const Error& error) {
    EXPECT_FALSE(is_computed) << error.what();
  }
}

/// What the sequences on one device share.
struct Bench {
  explicit Bench(const std::string& name) : watched(name) {}

  WatchedDevice watched;
  // out = in + amount, by way of a temporary of `scratch` elements; then out[index] = amount.
  Recording<Buffer<const u32>, Buffer<u32>, Scalar<u32>, Scalar<u32>, Scalar<u64>> step = record(
      watched.device,
      [](Stream& s, Buffer<const u32> in, Buffer<u32> out, Scalar<u32> amount, Scalar<u32> index, Scalar<u64> scratch) {
        const Buffer<u32> between = s.alloc<u32>(scratch).slice(0, in.extent());
        s.launch(add, threads(in.extent()), in, between, amount);
        s.copy(between, out);
        s.launch(poke, threads(1), out, index, amount);
      });
};

class Sequence {
 public:
  Sequence(Bench& bench, u64 seed) : bench_(bench), random_(seed) {
    for (u32 index = 0; index < kStreams; ++index) streams_.push_back(bench_.watched.device.new_stream());
    buffers_.resize(kBuffers);
    for (u32 index = 0; index < kBuffers; ++index) reallocate(index);
  }

  void run() {
    using Step = void (Sequence::*)();
    constexpr Step kSteps[] = {&Sequence::replace_buffer, &Sequence::write,     &Sequence::write,
                               &Sequence::fill,           &Sequence::copy,      &Sequence::launch,
                               &Sequence::launch,         &Sequence::scatter,   &Sequence::replay,
                               &Sequence::capture,        &Sequence::read,      &Sequence::read_later,
                               &Sequence::replay_capture, &Sequence::fail_hard, &Sequence::sync};
    for (int step = 0; step < kStepsPerSequence; ++step) (this->*kSteps[below(std::size(kSteps))])();
    for (const auto& later : futures_) expect_read(later.second, [&] { return later.first.get(); });
    for (const Piece& whole : buffers_) {
      for (u32 index = 0; index < kElements; index += 2) read(slice(whole, index, 2));
    }
  }

  /// With work in flight. No read may return anything afterwards.
  void lose_device() {
    for (int step = 0; step < 5; ++step) launch();
    const Future<u32> pending = any_stream().read_async(buffers_[0].buffer);
    bench_.watched->is_lost = true;
    EXPECT_TRUE(fails_with(ErrorCode::device_lost, {}, [&] { (void)any_stream().read(buffers_[1].buffer); }));
    EXPECT_TRUE(fails_with(ErrorCode::device_lost, {}, [&] { (void)pending.get(); }));
    EXPECT_TRUE(fails_with(ErrorCode::device_lost, {}, [&] { any_stream().sync(); }));
  }

 private:
  u32 below(u64 bound) { return static_cast<u32>(random_() % bound); }
  bool one_in(u32 odds) { return below(odds) == 0; }
  Stream& any_stream() { return streams_[below(kStreams)]; }

  static Piece slice(const Piece& whole, u32 first, u32 size) {
    return {whole.buffer.slice(first, size), whole.whole, first};
  }
  Piece any_piece(u32 size) { return slice(buffers_[below(kBuffers)], below(kElements - size + 1), size); }
  Piece any_piece() { return any_piece(1U << below(4)); }

  Addition any_addition() {
    const Piece in = any_piece();
    const Piece out = any_piece(in.size());
    const bool overlaps = in.whole == out.whole && in.first < out.first + in.size() && out.first < in.first + in.size();
    return {in, overlaps ? in : out, below(100)};
  }

  void reallocate(u32 index) {
    buffers_[index] = {};
    buffers_[index] = {any_stream().alloc<u32>(kElements), std::make_shared<Cells>(kElements)};
  }

  /// Runs `command`, now and then with a driver that refuses it, and says whether it was refused.
  bool is_refused(detail::FunctionRef<void()> command) {
    const u64 before = bench_.watched->injected_failures;
    bench_.watched->fails_commands = one_in(12);
    command();
    bench_.watched->fails_commands = false;
    return bench_.watched->injected_failures != before;
  }

  void replace_buffer() {
    if (one_in(2)) reallocate(below(kBuffers));
    if (one_in(3)) captured_.reset();
    if (one_in(3)) any_stream() = bench_.watched.device.new_stream();
  }

  void store(const Piece& piece, u32 value, detail::FunctionRef<void()> command) {
    std::ranges::fill(piece.cells(), Cell{Cell::State::computed, value});
    if (is_refused(command)) piece.fail();
  }

  void write() {
    const Piece piece = any_piece(one_in(2) ? kElements : 4);
    const u32 value = below(1000);
    store(piece, value, [&] { any_stream().write(piece.buffer, Values(piece.size(), value)); });
  }

  void fill() {
    const Piece piece = any_piece();
    const u32 value = below(1000);
    store(piece, value, [&] { any_stream().fill(piece.buffer, value); });
  }

  void copy() {
    Addition moved = any_addition();
    if (moved.in.whole == moved.out.whole && moved.in.first == moved.out.first) return;
    moved.amount = 0;
    model_replay({moved}, is_refused([&] { any_stream().copy(moved.in.buffer, moved.out.buffer); }));
  }

  void launch() {
    const Addition addition = any_addition();
    model_replay({addition}, is_refused([&] { addition.launch(any_stream()); }));
  }

  void scatter() {
    const Piece out = any_piece(one_in(2) ? kElements : 4);
    const u32 index = one_in(3) ? out.size() : below(out.size());
    const std::pair range(out.first, out.size());
    if (is_refused([&] { any_stream().launch(poke, threads(1), out.buffer, index, 7); }) || index == out.size()) {
      for (Cell& cell : out.cells()) {
        cell.state = Cell::State::failed;
        cell.failed_pokes.insert(range);
      }
      return;
    }
    for (Cell& cell : out.cells()) {
      cell.failed_pokes.erase(range);
      const bool is_clear = cell.failed_pokes.empty() && !cell.has_other_failure;
      if (is_clear && cell.state != Cell::State::computed) cell = {Cell::State::computed};
    }
    if (out.cells()[index].state == Cell::State::computed) out.cells()[index].value = 7;
  }

  void replay() {
    const Addition addition = any_addition();
    const u32 index = one_in(4) ? addition.in.size() : below(addition.in.size());
    const bool was_refused = is_refused([&] {
      any_stream().replay(bench_.step, addition.in.buffer, addition.out.buffer, addition.amount, index, kElements);
    });
    model_replay({addition}, was_refused || index == addition.in.size());
    if (!addition.out.has_failed()) addition.out.cells()[index].value = addition.amount;
  }

  void fail_hard() {
    const Addition addition = any_addition();
    if (one_in(2)) {
      // No other step launches this kernel, so it is never in the cache.
      bench_.watched->fails_compiles = true;
      any_stream().launch(guarded_increment, threads(addition.in.size()), addition.in.buffer, addition.out.buffer);
      bench_.watched->fails_compiles = false;
    } else {
      bench_.watched->fails_allocations = true;
      EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {}, [&] {
        any_stream().replay(bench_.step, addition.in.buffer, addition.out.buffer, 1, 0, u64{1} << 24U);
      }));
      bench_.watched->fails_allocations = false;
    }
    addition.out.fail();
  }

  void capture() {
    Stream& stream = any_stream();
    std::vector<Addition> additions;
    stream.prepare_capture();
    stream.begin_capture();
    for (u32 count = 1 + below(3); count > 0; --count) additions.emplace_back(any_addition()).launch(stream);
    if (one_in(8)) {
      stream = bench_.watched.device.new_stream();
      model_replay(additions, true);
      return;
    }
    const bool has_host_write = one_in(8);
    if (has_host_write) {
      const Piece piece = any_piece();
      stream.write(piece.buffer, Values(piece.size()));
      piece.fail();
    }
    if (has_host_write || reads_a_failure(additions)) {
      EXPECT_TRUE(fails_with(ErrorCode::incomplete_recording, {}, [&] { stream.end_capture(); }));
      model_replay(additions, true);
    } else {
      captured_.emplace(stream.end_capture(), additions);
    }
  }

  void replay_capture() {
    if (captured_) model_replay(captured_->second, is_refused([&] { any_stream().replay(captured_->first); }));
  }

  void read() { read(any_piece()); }
  void read(const Piece& piece) {
    expect_read(piece.cells(), [&] { return any_stream().read(piece.buffer); });
  }

  void read_later() {
    const Piece piece = any_piece();
    futures_.emplace_back(any_stream().read_async(piece.buffer), Cells(piece.cells().begin(), piece.cells().end()));
  }

  void sync() {
    const Stream& stream = any_stream();
    try {
      stream.sync();
    } catch (const Error&) {
      EXPECT_NO_THROW(stream.sync());
    }
  }

  Bench& bench_;
  std::mt19937_64 random_;
  std::vector<Stream> streams_;
  std::vector<Piece> buffers_;
  std::optional<std::pair<Recording<>, std::vector<Addition>>> captured_;
  std::vector<std::pair<Future<u32>, Cells>> futures_;
};

TEST_P(Model, NoReadReturnsBytesThatWereNeverComputedAndNoOtherReadFails) {
  // Opening a driver's device again takes as long as many sequences.
  const bool is_reference = GetParam() == "reference";
  const u64 sequences_per_device = is_reference ? 50 : 500;
  const u64 first_seed = setting("REPRISE_MODEL_SEED", 0);
  const u64 end_seed = first_seed + setting("REPRISE_MODEL_SEQUENCES", is_reference ? 400 : 100);
  std::optional<Bench> bench;
  for (u64 seed = first_seed; seed < end_seed && !HasFailure(); ++seed) {
    SCOPED_TRACE("REPRISE_MODEL_SEED=" + std::to_string(seed));
    if (!bench) bench.emplace(GetParam());
    std::optional<Sequence> sequence(std::in_place, *bench, seed);
    sequence->run();
    const bool is_last = (seed + 1) % sequences_per_device == 0 || seed + 1 == end_seed;
    if (is_last) sequence->lose_device();
    sequence.reset();
    if (is_last) bench.reset();
  }
}

}  // namespace
}  // namespace reprise::test
