#include "serf/profile/recorder.hpp"

#include <algorithm>
#include <utility>

#include "common/equal.hpp"
#include "common/mug.hpp"
#include "serf/nock/runtime.hpp"

namespace fief {
namespace {

// A deeper stack keeps this many calls at each end.
constexpr size_t end_size = 200;
// A deep stack is slow to walk. Samples are then spaced out, to take a tenth of the time at most.
constexpr int least_work_per_sample = 9;
constexpr size_t max_file_bytes = 256;

// A %spot hint's clue: [path [line column] [line column]].
struct Spot {
  using Position = std::pair<uint64_t, uint64_t>;

  [[nodiscard]] bool holds(const Spot& inner) const {
    return from <= inner.from && inner.to <= to && equal(path, inner.path);
  }

  Noun path;
  Position from;
  Position to;
};

std::optional<Spot::Position> to_position(Noun noun) {
  if (noun.is_atom() || !noun.head().is_direct() || !noun.tail().is_direct()) return std::nullopt;
  return Spot::Position{noun.head().value(), noun.tail().value()};
}

std::optional<Spot> spot_of(const Code& code, const TraceFrame& frame) {
  if (!frame.tag.is("spot"_tas) || frame.step_count != 1) return std::nullopt;
  const int32_t step = code.clue_steps[frame.first_step];
  Noun path, from, to;
  if (!ir::is_constant(step) || !unpack(code.constants[~step], path, from, to)) return std::nullopt;
  const auto start = to_position(from);
  const auto end = to_position(to);
  return start && end ? std::optional(Spot{path, *start, *end}) : std::nullopt;
}

std::string path_text(Noun path) {
  std::string text;
  for (; path.is_cell() && path.head().is_atom() && text.size() < max_file_bytes;
       path = path.tail()) {
    text.append("/").append(AtomView(path.head()).bytes().substr(0, max_file_bytes));
  }
  return text;
}

const Callee& callee_of(const Site& site) { return site.code->unit->family->callee; }

bool is_same_arm(const Site* one, const Site* other) {
  return one != nullptr && other != nullptr && callee_of(*one).formula == callee_of(*other).formula;
}

}  // namespace

Recorder::Recorder(Machine& machine, CallTree& tree, Nanoseconds period)
    : machine_(machine), tree_(tree), ticker_(machine, period) {
  machine_.set_sampler(this);
}

Recorder::~Recorder() { machine_.set_sampler(nullptr); }

void Recorder::end(Runtime& runtime) {
  ticker_.pause();
  if (ticker_.has_ticked()) sample(runtime, false);
}

void Recorder::poll(Runtime& runtime, bool has_collected) {
  if (!ticker_.has_ticked()) return;
  ticker_.pause();
  const Nanoseconds start = thread_cpu_time();
  sample(runtime, has_collected);
  ticker_.resume(least_work_per_sample * (thread_cpu_time() - start));
}

void Recorder::sample(Runtime& runtime, bool has_collected) {
  const Tick tick = ticker_.take();
  read_sites(runtime);
  frames_.clear();
  const Site* const polled = sites_.empty() ? nullptr : sites_.front();
  if (has_collected) {
    add_frame("runtime"_tas, "collecting garbage");
  } else if (const Site* interrupted = runtime.executor().site_before(tick.instruction)) {
    // The unit that polled was only just entered, unless it is the one that was interrupted.
    if (polled != nullptr && polled->service == Service::poll) sites_.erase(sites_.begin());
    if (!sites_.empty() && is_same_arm(sites_.front(), interrupted)) sites_.erase(sites_.begin());
    sites_.insert(sites_.begin(), interrupted);
  } else if (was_compiling_) {
    add_frame("runtime"_tas, "compiling Nock");
  } else if (polled != nullptr && polled->service == Service::jet) {
    add_frame("jet"_tas, polled->jet->label);
  } else if (runtime.options().backend == Backend::native) {
    add_frame("runtime"_tas, "equality, mugs and caches");
  }
  was_compiling_ = false;

  for (const Site* site : sites_) {
    if (site == nullptr) {
      add_frame("runtime"_tas, "calls left out");
    } else if (callee_of(*site).mode != Callee::Mode::walk) {
      add_frames(runtime, *site);
    }
  }
  if (frames_.empty()) add_frame("runtime"_tas, "starting and ending");
  tree_.add(frames_, tick.weight);
}

// An arm that calls itself is shown once.
void Recorder::read_sites(Runtime& runtime) {
  sites_.clear();
  const Site* previous = nullptr;
  runtime.executor().walk(Executor::Frames::all, [&](const Site& site, Noun* /*frame*/) {
    if (is_same_arm(std::exchange(previous, &site), &site)) return;
    if (sites_.size() == 4 * end_size) {
      sites_.erase(sites_.begin() + end_size + 1, sites_.end() - end_size);
      sites_[end_size] = nullptr;
    }
    sites_.push_back(&site);
  });
}

// The hints around a site nest, and the innermost has its line. One that does not hold the last is
// in another arm, into which the compiler copied the arm so far.
void Recorder::add_frames(Runtime& runtime, const Site& site) {
  const Code& code = *site.code;
  const auto add = [&](uint32_t formula, const std::optional<Spot>& spot) {
    const auto line = static_cast<uint32_t>(spot ? spot->from.first : 0);
    const uint32_t place = spot ? mug(spot->path) + line : 0;
    frames_.push_back(tree_.frame(uint64_t{formula} << 32 | place, [&] {
      return ProfileFrame{"nock"_tas, runtime.linker().name_of(*code.unit), formula,
                          spot ? path_text(spot->path) : "", line};
    }));
  };

  std::optional<Spot> innermost;
  std::optional<Spot> last;
  // A unit's entry is under no hint. It is put at the first one.
  int32_t index = site.service == Service::poll && !code.frames.empty() ? 0 : site.frame;
  for (; index != TraceFrame::none; index = code.frames[index].parent) {
    const std::optional<Spot> spot = spot_of(code, code.frames[index]);
    if (!spot) continue;
    if (last && !spot->holds(*last)) add(0, std::exchange(innermost, std::nullopt));
    if (!innermost) innermost = spot;
    last = spot;
  }
  add(mug(callee_of(site).formula->noun), innermost);
}

void Recorder::add_frame(Noun kind, std::string_view name) {
  frames_.push_back(tree_.frame(std::hash<std::string_view>()(name), [&] {
    return ProfileFrame{kind, std::string(name)};
  }));
}

}  // namespace fief
