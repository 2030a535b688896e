// The requests on their way through the serf and the log. They pass each stage in order:
//
//   waiting -> open at the serf -> answered -> released
//
// A reply is released only when every event before it is durable, because it cannot be unsaid: a
// crash may lose work, but never work that anyone has seen. The serf computes ahead meanwhile.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "common/heap.hpp"
#include "king/committer.hpp"
#include "king/console.hpp"
#include "king/serf_link.hpp"

namespace fief {

class WorkQueue {
 public:
  // Gets the serf's reply without its tag, or nothing if the writ killed the serf twice.
  // For an event, that is [%done effects] or [%bail goofs].
  using OnReply = std::function<void(std::optional<Noun> reply)>;

  // Starts the serf. Writs wait until it has replayed the log.
  WorkQueue(Loop& loop, Heap& heap, Console& console, const std::filesystem::path& log_directory,
            SerfOptions serf);

  // `cause` is a direct atom that tells the console what an event is for.
  void push(Noun writ, OnReply on_reply, Noun cause = {});
  // Takes a snapshot when its turn comes, unless the last one is up to date.
  void push_save();
  // Moves everything as far along as it can go. Call between turns of the loop.
  void advance();

  // Interrupts the event or peek that the serf is working on, if any.
  void interrupt();
  // Has the serf exit once the queue is empty.
  void close() { is_closing_ = true; }
  [[nodiscard]] bool is_closed() const { return link_.is_closed(); }

  [[nodiscard]] bool is_full() const;
  [[nodiscard]] size_t size() const { return requests_.size(); }
  [[nodiscard]] uint64_t released_count() const { return released_count_; }
  [[nodiscard]] uint64_t durable_event() const { return committer_.durable(); }
  // Whether the serf had to replay anything when it last started.
  [[nodiscard]] bool has_replayed() const { return has_replayed_; }

 private:
  struct Request {
    Request(Heap& heap, Noun tag, std::string writ, OnReply on_reply, Noun cause)
        : tag(tag),
          cause(cause),
          writ(std::move(writ)),
          on_reply(std::move(on_reply)),
          reply(heap) {}

    Noun tag;  // Direct, like `cause`.
    Noun cause;
    std::string writ;  // Jammed. Empty for a save, whose event is known only when it is sent.
    OnReply on_reply;
    Root reply;
    uint64_t awaited_event = 0;
    bool is_suspect = false;  // It was open when a serf died, so it goes to the next one alone.
    bool has_failed = false;
  };

  void on_reply(Noun tag, Noun reply);
  Noun stage_event(const Request& request, Noun reply);
  void on_lost();
  void mark_answered();
  void release();
  void send();
  bool send_save();
  void show_activity();
  [[nodiscard]] size_t open_count() const { return sent_count_ - answered_count_; }

  Heap& heap_;
  Console& console_;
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
  bool has_replayed_ = false;
  bool is_closing_ = false;
};

}  // namespace fief
