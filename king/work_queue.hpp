// The requests on their way through the serf and the log. They pass each stage in order:
//
//   waiting -> open at the serf -> answered -> released
//
// A reply is released only when every event before it is durable, because it cannot be unsaid: a
// crash may lose work, but never work that anyone has seen. The serf computes ahead meanwhile. If
// the disk then has no room for that work, the serf is replaced and the requests wait again.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "common/heap.hpp"
#include "king/committer.hpp"
#include "king/console.hpp"
#include "king/drivers/driver.hpp"
#include "king/serf_link.hpp"

namespace fief {

class WorkQueue {
 public:
  // Gets the serf's reply without its tag. For an event, that is [%done effects] or [%bail goofs].
  // Any other request that the king has to fail gets [%bail goof].
  using OnReply = std::function<void(Noun reply)>;
  // Gets the cause of a failure.
  using OnDone = std::function<void(const std::optional<std::string>& failure)>;
  using Observer = std::function<void(const RequestTimes& times)>;

  // Starts the serf. Writs wait until it has replayed the log.
  WorkQueue(Loop& loop, Heap& heap, Console& console, const std::filesystem::path& log_directory,
            SerfOptions serf, Observer observer);

  // `cause` is a direct atom that says what an event is for.
  void push(Noun writ, OnReply on_reply, Noun cause = {});
  // Has the log to itself when its turn comes. It gives a writ for the serf, or nothing.
  using Task = std::function<std::optional<Noun>(EventLog& log)>;
  void push_task(Task task, OnDone on_done);
  // For a task: the writ that takes a snapshot now. `command` is %save or %cram.
  Noun snapshot_writ(Noun command);
  // Takes a snapshot when its turn comes, unless the last one is up to date.
  void push_save(OnDone on_done);
  // Moves everything as far along as it can go. Call between turns of the loop.
  void advance();

  // Interrupts the event or peek that the serf is working on. False if there is none.
  bool interrupt();
  // Has the serf exit if it has nothing to do. The next request starts another.
  void dismiss_serf();

  [[nodiscard]] const SerfLink& link() const { return link_; }
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] size_t size() const { return requests_.size(); }
  [[nodiscard]] uint64_t released_count() const { return released_count_; }
  [[nodiscard]] uint64_t durable_event() const { return committer_.durable(); }
  [[nodiscard]] bool is_saved() const { return saved_event_ == committer_.computed(); }
  // The bytes of the events that have been added to the log since it was opened.
  [[nodiscard]] uint64_t logged_bytes() const { return committer_.staged_bytes(); }
  // How long the serf has been on its present event or peek.
  [[nodiscard]] std::chrono::nanoseconds busy_time() const;
  // Fills in all but the sizes of files.
  [[nodiscard]] ShipStatus status() const;

 private:
  struct Request {
    explicit Request(Heap& heap) : reply(heap) {}

    RequestTimes times{};  // Its nouns are direct.
    std::string writ;      // Jammed. Empty for a task.
    Task task;
    OnReply on_reply;
    Root reply;
    bool is_suspect = false;  // It was open when a serf died, so it goes to the next one alone.
    int loss_count = 0;       // How often its work has been dropped for want of room.
  };

  Request& add(Noun tag, OnReply on_reply);
  void on_ready(uint64_t saved_event);
  void on_reply(Noun tag, Noun reply);
  Noun stage_event(const Request& request, Noun reply);
  void on_lost(const std::string& cause);
  void roll_back(const std::string& cause);
  void answer(Noun reply);
  void fail(std::string_view mote, const std::string& cause);
  void release();
  void send();
  bool start(Request& request);
  void make_room(const Request& request);
  void show_activity();
  [[nodiscard]] size_t open_count() const { return sent_count_ - answered_count_; }
  [[nodiscard]] const Request* running() const;
  [[nodiscard]] bool can_release() const;

  Heap& heap_;
  Console& console_;
  Observer observer_;
  SerfLink link_;
  EventLog log_;
  Committer committer_;

  // The answered requests, then the open ones, then those that are waiting.
  std::deque<Request> requests_;
  size_t answered_count_ = 0;
  size_t sent_count_ = 0;
  size_t byte_count_ = 0;
  uint64_t released_count_ = 0;
  std::optional<uint64_t> shown_request_;  // The one that the console takes to be running.
  uint64_t saved_event_ = 0;
  bool is_saving_ = false;
  bool lacks_room_ = false;
  Timer interrupt_timer_;
  std::optional<uint64_t> interrupted_request_;
};

}  // namespace fief
