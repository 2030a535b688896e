#include "king/work_queue.hpp"

#include <malloc.h>

#include <utility>

#include "common/jam.hpp"

namespace fief {
namespace {

constexpr size_t max_requests = 512;
constexpr size_t max_request_bytes = size_t{16} << 20;

}  // namespace

WorkQueue::WorkQueue(Loop& loop, Heap& heap, Console& console,
                     const std::filesystem::path& log_directory, SerfOptions serf)
    : heap_(heap),
      console_(console),
      link_(loop, heap, console, std::move(serf),
            {[this](uint64_t saved_event) {
               saved_event_ = saved_event;
               has_replayed_ = saved_event != committer_.durable();
             },
             [this](Noun tag, Noun reply) { on_reply(tag, reply); }, [this] { on_lost(); }}),
      log_(log_directory),
      committer_(loop, log_) {
  link_.attach(log_);
}

void WorkQueue::push(Noun writ, OnReply on_reply, Noun cause) {
  requests_.emplace_back(heap_, writ.head(), jam(writ), std::move(on_reply), cause);
  byte_count_ += requests_.back().writ.size();
}

void WorkQueue::push_save() {
  if (!requests_.empty() && requests_.back().writ.empty()) return;
  const auto on_saved = [this](std::optional<Noun> reply) {
    if (!reply) console_.notice("the serf could not save a snapshot; the log holds every event");
    malloc_trim(0);  // Gives back what a burst of large requests or replies took.
  };
  requests_.emplace_back(heap_, "live"_tas, std::string(), on_saved, Noun());
}

bool WorkQueue::is_full() const {
  return requests_.size() >= max_requests || byte_count_ >= max_request_bytes;
}

void WorkQueue::advance() {
  link_.poll();
  // Sending can answer a needless save, and releasing can add requests.
  do {
    committer_.commit(answered_count_ != requests_.size());
    release();
    send();
  } while (answered_count_ != 0 && requests_.front().awaited_event <= committer_.durable());
  show_activity();
  if (is_closing_ && requests_.empty() && link_.is_ready()) link_.close();
}

void WorkQueue::send() {
  while (link_.is_ready() && sent_count_ < requests_.size()) {
    const Request& request = requests_[sent_count_];
    if (open_count() != 0 && requests_[answered_count_].is_suspect) return;
    if (request.writ.empty()) {
      if (!send_save()) return;
    } else {
      link_.send(request.writ);
      ++sent_count_;
    }
  }
}

// A snapshot must never be ahead of the log, so a save waits for all that is before it.
bool WorkQueue::send_save() {
  if (sent_count_ != 0) return false;
  ++sent_count_;
  if (saved_event_ == committer_.durable()) {
    mark_answered();
  } else {
    committer_.seal();
    link_.send(jam(heap_.tuple("live", "save", committer_.durable())));
  }
  return true;
}

void WorkQueue::on_reply(Noun tag, Noun reply) {
  if (open_count() == 0 || !tag.is(requests_[answered_count_].tag)) report_bad_plea();
  Request& request = requests_[answered_count_];
  if (request.writ.empty()) saved_event_ = committer_.computed();
  request.reply = tag.is("work"_tas) ? stage_event(request, reply) : reply;
  mark_answered();
}

Noun WorkQueue::stage_event(const Request& request, Noun reply) {
  Noun outcome, event, mug, rest, job, effects;
  if (unpack(reply, outcome, rest) && outcome.is("bail"_tas)) return reply;
  if (!unpack(reply, outcome, event, mug, rest) || to_u64(event) != committer_.computed() + 1 ||
      !mug.is_direct()) {
    report_bad_plea();
  }
  if (outcome.is("done"_tas)) {
    committer_.stage(mug.value(), request.writ);
    effects = rest;
  } else if (outcome.is("swap"_tas) && unpack(rest, job, effects)) {
    committer_.stage(mug.value(), jam(heap_.tuple("work"_tas, 0, job)));
  } else {
    report_bad_plea();
  }
  return heap_.cell("done"_tas, effects);
}

void WorkQueue::mark_answered() {
  requests_[answered_count_++].awaited_event = committer_.computed();
}

void WorkQueue::on_lost() {
  committer_.finish();
  if (open_count() != 0 && requests_[answered_count_].is_suspect) {
    requests_[answered_count_].has_failed = true;
    mark_answered();
  }
  // A serf may hold replies back, so the oldest open writ need not be the one that killed it.
  for (; sent_count_ > answered_count_; --sent_count_) requests_[sent_count_ - 1].is_suspect = true;
}

void WorkQueue::release() {
  while (answered_count_ != 0 && requests_.front().awaited_event <= committer_.durable()) {
    Request& request = requests_.front();
    const OnReply on_reply = std::move(request.on_reply);
    const auto reply = request.has_failed ? std::nullopt : std::optional(*request.reply);
    byte_count_ -= request.writ.size();
    requests_.pop_front();
    --answered_count_;
    --sent_count_;
    ++released_count_;
    on_reply(reply);
  }
}

void WorkQueue::interrupt() {
  if (open_count() == 0) return;
  const Noun tag = requests_[answered_count_].tag;
  if (tag.is("work"_tas) || tag.is("peek"_tas)) link_.interrupt();
}

void WorkQueue::show_activity() {
  std::optional<uint64_t> running;
  if (open_count() != 0 && requests_[answered_count_].tag.is("work"_tas)) {
    running = released_count_ + answered_count_;
  }
  if (std::exchange(shown_request_, running) == running) return;
  if (running) {
    console_.busy(AtomView(requests_[answered_count_].cause).bytes());
  } else {
    console_.idle();
  }
}

}  // namespace fief
