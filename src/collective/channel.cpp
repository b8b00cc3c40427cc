#include "collective/channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

namespace reprise::collective {
namespace {

constexpr int kNoticeTag = 1;
constexpr int kFarewellTag = 2;

/// How many agreements a rank has joined, and how many times it has swapped notices with another.
struct Tally {
  u64 agreements = 0;
  u64 swaps = 0;
};

struct Farewell {
  Tally tally;
  /// Empty if the rank has only dropped its channel.
  std::array<char, 1000> text{};
  ErrorCode code = ErrorCode::invalid_state;

  [[nodiscard]] Error cause(u32 rank) const {
    if (text.front() != 0) return {code, text.data()};
    return {code, fmt::format("rank {} has dropped its communicator, and will make no more calls", rank)};
  }
};

bool are_done(std::vector<MPI_Request>& requests) {
  int is_done = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &is_done, MPI_STATUSES_IGNORE));
  return is_done != 0;
}

}  // namespace

/// What MPI may still use once the channel has gone. It lasts until every rank has said farewell, or MPI ends.
class Channel::Line {
 public:
  static std::shared_ptr<Line> open(MPI_Comm original) {
    auto line = std::make_shared<Line>();
    // A rank may have far more to do than the others before it comes here.
    check_mpi(MPI_Comm_idup(original, &line->mpi, &line->requests.emplace_back()));
    wait_politely([&] { return are_done(line->requests); });
    MPI_Comm_set_errhandler(line->mpi, MPI_ERRORS_RETURN);

    Open& all = open_lines();
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.lines, [](const std::shared_ptr<Line>& old) { return old.use_count() == 1 && old->close(); });
    all.lines.push_back(line);
    return line;
  }

  void collect_farewells() {
    while (true) {
      int has_come = 0;
      MPI_Status status;
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, kFarewellTag, mpi, &has_come, &status));
      if (has_come == 0) return;
      check_mpi(MPI_Recv(&farewells[status.MPI_SOURCE], sizeof(Farewell), MPI_BYTE, status.MPI_SOURCE, kFarewellTag,
                         mpi, MPI_STATUS_IGNORE));
    }
  }

  void say_farewell(const std::optional<Error>& cause = {}) {
    if (!own_farewells_.empty()) return;
    own_farewells_.resize(tallies.size());
    for (std::size_t peer = 0; peer < tallies.size(); ++peer) {
      Farewell& farewell = own_farewells_[peer];
      farewell.tally = tallies[peer];
      if (cause) {
        farewell.code = cause->code();
        std::string_view(cause->what()).copy(farewell.text.data(), farewell.text.size() - 1);
      }
      MPI_Isend(&farewell, sizeof(Farewell), MPI_BYTE, static_cast<int>(peer), kFarewellTag, mpi,
                &farewells_sent_.emplace_back());
    }
  }

  MPI_Comm mpi = MPI_COMM_NULL;
  /// This rank's, for each rank.
  std::vector<Tally> tallies;
  std::map<u32, Farewell> farewells;
  /// Of the call under way. Where it was given up, they never complete.
  std::vector<MPI_Request> requests;
  NoticeHeader own_header;
  std::vector<NoticeHeader> headers;
  std::list<std::string> undelivered;
  bool was_given_up = false;

 private:
  struct Open {
    std::mutex mutex;
    std::vector<std::shared_ptr<Line>> lines;
  };

  /// False while a rank has yet to say farewell. Its message must not meet a later communicator of the same number.
  bool close() {
    collect_farewells();
    if (farewells.size() < tallies.size() || !are_done(farewells_sent_)) return false;
    if (!was_given_up) MPI_Comm_free(&mpi);
    return true;
  }

  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, whoever calls it.
  static int close_all(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* open) {
    const std::vector<std::shared_ptr<Line>>& lines = static_cast<Open*>(open)->lines;
    try {
      for (const auto& line : lines) line->say_farewell();
      for (const auto& line : lines) wait_politely([&] { return line->close(); });
    } catch (const Error&) {
      return MPI_ERR_OTHER;
    }
    return MPI_SUCCESS;
  }

  /// Never destroyed, since MPI may end while the process exits.
  static Open& open_lines() {
    static Open* const kOpen = [] {
      Open* const open = std::make_unique<Open>().release();
      int key = 0;
      check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_all, &key, open));
      check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
      return open;
    }();
    return *kOpen;
  }

  std::vector<MPI_Request> farewells_sent_;
  std::vector<Farewell> own_farewells_;
};

Channel::Channel(MPI_Comm original) : line_(Line::open(original)) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(mpi(), &rank);
  MPI_Comm_size(mpi(), &size);
  rank_ = rank;
  size_ = size;
  line_->tallies.resize(size_);
  line_->headers.resize(size_);
}

MPI_Comm Channel::mpi() const { return line_->mpi; }

void Channel::leave(const std::optional<Error>& cause) noexcept {
  if (!has_mpi_ended()) line_->say_farewell(cause);
}

void Channel::require_intact() const {
  if (has_mpi_ended()) throw Error(ErrorCode::invalid_state, "Communicator: MPI_Finalize has been called");
  if (breach_) throw Error(*breach_);
}

void Channel::notice_departures() {
  line_->collect_farewells();
  for (const auto& [rank, theirs] : line_->farewells) {
    if (theirs.tally.agreements >= line_->tallies[rank].agreements) continue;
    line_->was_given_up = true;
    breach_ = theirs.cause(rank);
    leave(breach_);
    throw Error(*breach_);
  }
}

std::optional<std::vector<Notice>> Channel::answer_of(u32 peer) {
  int has_come = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(static_cast<int>(peer), kNoticeTag, mpi(), &has_come, &status));
  if (has_come != 0) {
    int size_bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &size_bytes);
    std::string bytes(size_bytes, ' ');
    check_mpi(MPI_Recv(bytes.data(), size_bytes, MPI_BYTE, status.MPI_SOURCE, kNoticeTag, mpi(), MPI_STATUS_IGNORE));
    return unpack(bytes);
  }
  line_->collect_farewells();
  const auto farewell = line_->farewells.find(peer);
  if (farewell == line_->farewells.end() || farewell->second.tally.swaps >= line_->tallies[peer].swaps)
    return std::nullopt;
  line_->was_given_up = true;
  return {{{.trouble = Trouble::refused, .cause = farewell->second.cause(peer)}}};
}

std::optional<Channel::Complaint> Channel::agree(const Notice& own) {
  require_intact();
  Line& line = *line_;
  for (Tally& tally : line.tallies) ++tally.agreements;
  line.own_header = NoticeHeader(own);
  line.requests.assign(1, MPI_REQUEST_NULL);
  check_mpi(MPI_Iallgather(&line.own_header, sizeof(NoticeHeader), MPI_BYTE, line.headers.data(), sizeof(NoticeHeader),
                           MPI_BYTE, mpi(), line.requests.data()));
  wait_politely([&] {
    if (are_done(line.requests)) return true;
    notice_departures();
    return false;
  });

  const auto gravest = std::ranges::max_element(line.headers, {}, &NoticeHeader::trouble);
  const Intent& first = line.headers.front().intent;
  const auto odd = std::ranges::find_if(line.headers, [&](const NoticeHeader& each) { return each.intent != first; });
  if (odd != line.headers.end() && gravest->trouble != Trouble::refused) {
    const Error mismatch(ErrorCode::invalid_argument,
                         fmt::format("expected {} as on rank 0, received {}", to_string(first), to_string(odd->intent)),
                         "the call", to_string(first), to_string(odd->intent));
    return Complaint{static_cast<u32>(odd - line.headers.begin()), {odd->intent, Trouble::refused, mismatch}};
  }
  if (gravest->trouble == Trouble::none) return std::nullopt;
  const auto rank = static_cast<u32>(gravest - line.headers.begin());
  if (gravest->trouble == Trouble::doubt) return Complaint{rank, gravest->with_text({})};
  std::string text = rank == rank_ ? own.cause.value().what() : std::string(gravest->text_bytes, ' ');
  check_mpi(MPI_Bcast(text.data(), mpi_count(text.size()), MPI_CHAR, static_cast<int>(rank), mpi()));
  return Complaint{rank, rank == rank_ ? own : gravest->with_text(std::move(text))};
}

void Channel::together(detail::FunctionRef<void()> step) {
  Notice own;
  own.attempt(Trouble::refused, step);
  const std::optional<Complaint> complaint = agree(own);
  if (!complaint) return;
  const Error& cause = complaint->notice.cause.value();
  // The usual fault, a bad argument or file, is every rank's.
  if (complaint->rank == 0) throw Error(cause);
  throw Error(cause.code(), fmt::format("on rank {}: {}", complaint->rank, cause.what()));
}

std::map<u32, std::vector<Notice>> Channel::swap_notices(const std::map<u32, std::vector<Notice>>& notices) {
  require_intact();
  Line& line = *line_;
  std::list<std::string> packed;
  std::vector<MPI_Request> requests;
  for (const auto& [peer, own] : notices) {
    ++line.tallies[peer].swaps;
    const std::string& bytes = packed.emplace_back(pack(own));
    check_mpi(MPI_Isend(bytes.data(), mpi_count(bytes.size()), MPI_BYTE, static_cast<int>(peer), kNoticeTag, mpi(),
                        &requests.emplace_back()));
  }
  std::map<u32, std::vector<Notice>> answers;
  wait_politely([&] {
    for (const auto& [peer, own] : notices) {
      if (answers.contains(peer)) continue;
      if (std::optional<std::vector<Notice>> answer = answer_of(peer)) answers[peer] = std::move(*answer);
    }
    return answers.size() == notices.size() && (line.was_given_up || are_done(requests));
  });
  if (line.was_given_up) line.undelivered.splice(line.undelivered.end(), packed);
  return answers;
}

}  // namespace reprise::collective
