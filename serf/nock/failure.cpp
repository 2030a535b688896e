#include "serf/nock/failure.hpp"

#include "common/work_stack.hpp"

namespace fief {
namespace {

// What +mook keeps at each end of a trace.
constexpr size_t end_size = 512;
// A longer trace counts as running out of memory.
constexpr size_t max_trace_size = size_t{1} << 25;

}  // namespace

Noun build_clue(Heap& heap, const TraceFrame& owed, const Site& site, const Noun* frame) {
  const Code& code = *site.code;
  WorkStack<Noun> parts;
  for (const int32_t step : std::span(code.clue_steps).subspan(owed.first_step, owed.step_count)) {
    if (step == TraceFrame::cons_step) {
      const Noun tail = parts.pop();
      parts.top() = heap.cell(parts.top(), tail);
    } else if (ir::is_constant(step)) {
      parts.push(code.constants[~step]);
    } else {
      parts.push(frame[code.locations[site.first_location + step]]);
    }
  }
  return parts.pop();
}

Noun Failure::bail(Noun mote) {
  mote_ = mote;
  blocked_path_.reset();
  minks_to_pass_ = 0;
  is_sealed_ = false;
  trace_.clear();
  return failed;
}

Noun Failure::bail(Noun mote, Noun first_tag, Noun first_clue) {
  bail(mote);
  add_frame(first_tag, first_clue);
  return failed;
}

void Failure::add_frame(Noun tag, Noun clue) {
  if (!is_sealed_) trace_.push_back(heap_.cell(tag, clue));
}

Noun Failure::block(Noun path) {
  crash();
  blocked_path_ = path;
  is_sealed_ = true;
  return failed;
}

void Failure::add(const Site& site, const Noun* frame, int32_t index) {
  for (; index != TraceFrame::none; index = site.code->frames[index].parent) {
    const TraceFrame& owed = site.code->frames[index];
    if (!owed.tag.is_zero()) add_frame(owed.tag, build_clue(heap_, owed, site, frame));
  }
}

void Failure::add_all(const Site& site, const Noun* frame) {
  const int32_t loop_frame = site.code->loop_frame;
  uint64_t turns = loop_frame == TraceFrame::none ? 0 : frame[Code::count_location].word();
  if (!is_abridged_ && trace_.size() + turns > max_trace_size) {
    mote_ = "meme"_tas;
    is_abridged_ = true;
  }
  add(site, frame, site.frame);
  if (is_abridged_) turns = std::min(turns, 2 * end_size + 1);
  for (; turns > 0; --turns) add(site, frame, loop_frame);
}

void Failure::unwind(Executor& executor, bool is_under_mink) {
  if (is_sealed_) return;
  is_abridged_ = !is_under_mink || !mote_.is("exit"_tas);
  // Once the inner end is complete, only the outermost frames matter. They go round in a ring.
  std::vector<std::pair<const Site*, const Noun*>> ring;
  size_t count = 0;
  executor.walk(Executor::Frames::innermost_run, [&](const Site& site, const Noun* frame) {
    if (site.frame == TraceFrame::none && site.code->loop_frame == TraceFrame::none) return;
    if (!is_abridged_ || trace_.size() <= end_size) return add_all(site, frame);
    if (ring.size() < end_size) ring.emplace_back();
    ring[count++ % end_size] = {&site, frame};
  });
  for (size_t at = count - ring.size(); at < count; ++at) {
    add_all(*ring[at % end_size].first, ring[at % end_size].second);
  }
}

void Failure::leave_scry_gate() {
  if (!mote_.is("exit"_tas)) return;
  ++minks_to_pass_;
  is_sealed_ = true;
}

Noun Failure::catch_as_tone() {
  if (!mote_.is("exit"_tas)) return failed;
  if (minks_to_pass_ > 0) {
    --minks_to_pass_;
    return failed;
  }
  return blocked_path_ ? heap_.tuple(1, *blocked_path_) : heap_.tuple(2, heap_.list(trace_));
}

Noun Failure::take_abridged_trace() {
  if (trace_.size() > 2 * end_size) {
    trace_.erase(trace_.begin() + end_size, trace_.end() - end_size);
    trace_[end_size - 1] = heap_.tuple("lose", "[frames skipped]");
  }
  return heap_.list(std::exchange(trace_, {}));
}

}  // namespace fief
