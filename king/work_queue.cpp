#include "king/work_queue.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/jam.hpp"
#include "king/process_usage.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_requests = 512;
constexpr size_t max_request_bytes = size_t{16} << 20;
// A full disk must gain this much more than the waiting events need, or it would be full again at
// once.
constexpr uint64_t spare_room_bytes = uint64_t{256} << 10;
constexpr auto interrupt_patience = 5s;

RequestTimes::Instant now() { return std::chrono::steady_clock::now(); }

bool is_mug(Noun noun) {
  return noun.is_direct() && noun.value() != 0 && noun.value() <= INT32_MAX;
}

bool is_bail(Noun reply) { return reply.is_cell() && reply.head().is("bail"_tas); }

}  // namespace

WorkQueue::WorkQueue(Loop& loop, Heap& heap, Console& console,
                     const std::filesystem::path& log_directory, SerfOptions serf,
                     Observer observer)
    : heap_(heap),
      console_(console),
      observer_(std::move(observer)),
      link_(loop, heap, console, std::move(serf),
            {[this](uint64_t saved_event) { on_ready(saved_event); },
             [this](Noun tag, Noun reply) { on_reply(tag, reply); },
             [this](const std::string& cause) { on_lost(cause); }}),
      log_(log_directory),
      committer_(loop, log_),
      interrupt_timer_(loop, [this] {
        if (running() == nullptr || interrupted_request_ != released_count_ + answered_count_)
          return;
        requests_[answered_count_].is_suspect = true;
        link_.process().kill("did not stop when it was interrupted");
      }) {
  link_.attach(log_);
}

WorkQueue::Request& WorkQueue::add(Noun tag, OnReply on_reply) {
  Request& request = requests_.emplace_back(heap_);
  request.times.tag = tag;
  request.times.queued = now();
  request.on_reply = std::move(on_reply);
  return request;
}

void WorkQueue::push(Noun writ, OnReply on_reply, Noun cause) {
  Request& request = add(writ.head(), std::move(on_reply));
  request.times.cause = cause;
  request.writ = jam(writ);
  byte_count_ += request.writ.size();
}

void WorkQueue::push_task(Task task, OnDone on_done) {
  add("live"_tas, [on_done = std::move(on_done)](Noun reply) {
    // The cause is the only line of the goof.
    on_done(is_bail(reply) ? to_text(slot(reply, 14).value_or(Noun())) : std::nullopt);
  }).task = std::move(task);
}

// A snapshot must never be ahead of the log. The mark shows that what it covers was no torn write.
Noun WorkQueue::snapshot_writ(Noun command) {
  Batch mark;
  log_.append(mark);
  is_saving_ = true;
  return heap_.tuple("live", command, committer_.durable());
}

void WorkQueue::push_save(OnDone on_done) {
  push_task(
      [this](EventLog& /*log*/) {
        return is_saved() ? std::nullopt : std::optional(snapshot_writ("save"_tas));
      },
      std::move(on_done));
}

bool WorkQueue::is_full() const {
  return requests_.size() >= max_requests || byte_count_ >= max_request_bytes;
}

void WorkQueue::advance() {
  link_.poll();
  // Sending can answer a request without the serf, and releasing can add requests.
  do {
    committer_.commit(answered_count_ != requests_.size());
    if (const auto cause = committer_.take_loss()) roll_back(*cause);
    release();
    send();
  } while (can_release());
  show_activity();
}

void WorkQueue::send() {
  while ((link_.is_ready() || link_.is_closed()) && sent_count_ < requests_.size()) {
    if (open_count() != 0 && requests_[answered_count_].is_suspect) return;
    if (!start(requests_[sent_count_])) return;
  }
}

// Sends the next request, or answers it here. False if it has to wait.
bool WorkQueue::start(Request& request) {
  const bool needs_log =
      request.task || (lacks_room_ && request.times.tag.is("work"_tas)) || request.loss_count > 1;
  if (needs_log && sent_count_ != 0) return false;
  request.times.started = now();
  std::optional<Noun> task_writ;
  try {
    if (request.task)
      task_writ = request.task(log_);
    else if (needs_log)
      make_room(request);
  } catch (const LogFull& full) {
    ++sent_count_;
    fail("disk-full", fmt::format("the disk is full ({})", full.what()));
    return true;
  }
  if (request.task && !task_writ) {
    ++sent_count_;
    answer(Noun());
    return true;
  }
  if (link_.is_closed()) {
    link_.restart();
    return false;
  }
  if (task_writ)
    link_.send(jam(*task_writ));
  else
    link_.send(request.writ);
  ++sent_count_;
  return true;
}

// Throws LogFull if the event is to be refused.
void WorkQueue::make_room(const Request& request) {
  // It had room by its own size, so the report of its crash must be what does not fit.
  if (request.loss_count > 1) throw LogFull("there is no room for this event");
  log_.reserve(byte_count_ + spare_room_bytes);
  lacks_room_ = false;
  console_.notice("the disk has room again, and events are accepted");
}

void WorkQueue::on_ready(uint64_t saved_event) {
  saved_event_ = saved_event;
  is_saving_ = false;
  if (const auto path = log_.set_aside_torn_tail()) {
    console_.notice(
        fmt::format("log: a write after event {} was cut short; its bytes are now in {}",
                    log_.last_event(), path->string()));
  }
}

void WorkQueue::on_reply(Noun tag, Noun reply) {
  const Request& request = requests_[answered_count_];
  if (!tag.is(request.times.tag)) report_bad_plea();
  if (request.task && std::exchange(is_saving_, false) && !is_bail(reply))
    saved_event_ = committer_.computed();
  answer(tag.is("work"_tas) ? stage_event(request, reply) : reply);
}

Noun WorkQueue::stage_event(const Request& request, Noun reply) {
  Noun outcome, event, mug, rest, job, effects;
  if (unpack(reply, outcome, rest) && outcome.is("bail"_tas)) return reply;
  if (!unpack(reply, outcome, event, mug, rest) || to_u64(event) != committer_.computed() + 1 ||
      !is_mug(mug)) {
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

void WorkQueue::answer(Noun reply) {
  Request& request = requests_[answered_count_++];
  request.reply = reply;
  request.times.event = committer_.computed();
  request.times.has_failed = is_bail(reply);
  request.times.answered = now();
  if (open_count() != 0) requests_[answered_count_].times.started = request.times.answered;
}

void WorkQueue::fail(std::string_view mote, const std::string& cause) {
  const Noun goof = heap_.tuple(mote, cause, 0);
  const bool is_event = requests_[answered_count_].times.tag.is("work"_tas);
  answer(heap_.cell("bail"_tas, is_event ? heap_.tuple(goof, 0) : goof));
}

void WorkQueue::on_lost(const std::string& cause) {
  committer_.finish();
  if (open_count() != 0 && requests_[answered_count_].is_suspect) {
    // A serf may exit when it cannot save, and a full disk must not stop the ship.
    if (requests_[answered_count_].task) link_.excuse_deaths();
    fail("fail", cause);
  }
  // A serf may hold replies back, so the oldest open writ need not be the one that killed it.
  for (; sent_count_ > answered_count_; --sent_count_) requests_[sent_count_ - 1].is_suspect = true;
}

// The serf's state is ahead of the log, and can only be made again from the snapshot.
void WorkQueue::roll_back(const std::string& cause) {
  console_.notice(
      fmt::format("the disk is full ({}); events are refused until there is room", cause));
  lacks_room_ = true;
  while (answered_count_ != 0 &&
         requests_[answered_count_ - 1].times.event > committer_.durable()) {
    Request& request = requests_[--answered_count_];
    if (request.times.tag.is("work"_tas)) ++request.loss_count;
  }
  sent_count_ = answered_count_;
  link_.restart();
}

bool WorkQueue::can_release() const {
  return answered_count_ != 0 && requests_.front().times.event <= committer_.durable();
}

void WorkQueue::release() {
  if (!can_release()) return;
  const auto released = now();
  do {
    Request& request = requests_.front();
    request.times.released = released;
    request.times.writ = request.writ;
    observer_(request.times);
    const OnReply on_reply = std::move(request.on_reply);
    const Noun reply = *request.reply;
    byte_count_ -= request.writ.size();
    requests_.pop_front();
    --answered_count_;
    --sent_count_;
    ++released_count_;
    on_reply(reply);
  } while (can_release());
}

const WorkQueue::Request* WorkQueue::running() const {
  if (open_count() == 0) return nullptr;
  const Request& request = requests_[answered_count_];
  return request.times.tag.is("work"_tas) || request.times.tag.is("peek"_tas) ? &request : nullptr;
}

std::chrono::nanoseconds WorkQueue::busy_time() const {
  return running() != nullptr ? now() - running()->times.started : 0ns;
}

bool WorkQueue::interrupt() {
  if (running() == nullptr) return false;
  link_.process().interrupt();
  const uint64_t number = released_count_ + answered_count_;
  if (std::exchange(interrupted_request_, number) != number)
    interrupt_timer_.start(interrupt_patience);
  return true;
}

void WorkQueue::dismiss_serf() {
  if (requests_.empty() && link_.is_ready()) link_.close();
}

ShipStatus WorkQueue::status() const {
  return {.last_event = committer_.durable(),
          .first_event = log_.first_event(),
          .snapshot_event = saved_event_,
          .queued_requests = requests_.size(),
          .queued_bytes = byte_count_,
          .commit_count = committer_.commit_count(),
          .commit_time = committer_.commit_time(),
          .log_bytes = 0,
          .snapshot_bytes = 0,
          .serf_private_bytes = link_.is_ready() ? private_bytes(link_.process().id()) : 0,
          .serf_restart_count = link_.death_count(),
          .busy_time = busy_time(),
          .is_hibernating = link_.is_closed(),
          .is_disk_full = lacks_room_};
}

void WorkQueue::show_activity() {
  std::optional<uint64_t> shown;
  if (running() != nullptr && running()->times.tag.is("work"_tas))
    shown = released_count_ + answered_count_;
  if (std::exchange(shown_request_, shown) == shown) return;
  if (shown) {
    console_.busy(AtomView(running()->times.cause).bytes());
  } else {
    console_.idle();
  }
}

}  // namespace fief
