// Runs Nock. docs/compiler.md explains how.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "common/heap.hpp"
#include "serf/jets/registry.hpp"

namespace fief {

enum class Backend : uint8_t { native, interpreter };

// Native code where there is a back end for this processor.
Backend default_backend();

struct MachineOptions {
  Backend backend = default_backend();
  // Caps on the memo caches, in entries; 0 is no cap.
  size_t transient_memo_cap = 50'000;
  size_t persistent_memo_cap = 50'000;
  // Names native code for `perf`, in /tmp/perf-PID.map.
  bool write_perf_map = false;
  // Takes the IR of each unit that is compiled, as text.
  std::function<void(std::string_view name, std::string_view ir)> on_compile = {};
  // Takes each printed [priority tank]. It must neither collect nor run Nock.
  std::function<void(Noun slog)> on_slog = {};
};

struct NockResult {
  // 0 on success. Else %exit, the only deterministic crash, or %meme, %fail or an interrupt's mote.
  Noun mote;
  // The product, or the trace: list([tag clue]), innermost first. A very long trace keeps only
  // its two ends, which are all that +mook prints.
  Noun noun;

  [[nodiscard]] bool ok() const { return mote.is_zero(); }
};

class Runtime;
class Sampler;

// Every call that gives a NockResult moves nouns (heap.hpp).
class Machine {
 public:
  // `heap` and `registry` outlive the machine.
  Machine(Heap& heap, Registry& registry, MachineOptions options = {});
  ~Machine();

  NockResult nock(Noun subject, Noun formula);
  // *[core 9 axis 0 1]
  NockResult pull(Noun core, uint64_t axis);
  // *[gate 9 2 10 [6 1 sample] 0 1]
  NockResult slam(Noun gate, Noun sample);
  // Gives the tone of (mink [subject formula] scry_gate).
  NockResult mink(Noun subject, Noun formula, Noun scry_gate);
  // The same with no scry gate. Gives [tone list([[subject formula] product])], with the entries of
  // the general persistent memo cache that a successful run made or used.
  NockResult mice(Noun subject, Noun formula);

  // Each ends an event: it empties the transient caches, and keeps or forgets the registrations
  // and persistent memo entries made since the last one.
  void commit();
  void rollback();

  // The persistent memo caches, for a snapshot, as a list (kept_memos.hpp).
  [[nodiscard]] Noun save_memos() const;
  void load_memos(Noun entries);
  // For a kernel upgrade: drops the older half of the general persistent cache.
  void trim_memos();

  // Frees all compiled code, and the nouns that only it refers to.
  void forget_code();
  // The same, and the memory goes back to the system. No signal handler may use the machine
  // meanwhile.
  void renew();

  // Makes the running computation, or else the next one, fail with `mote`, a direct atom.
  // Safe in a signal handler and from any thread.
  void interrupt(Noun mote);
  void cancel_interrupt();
  // For replay: an event that met its %jinx once must not miss it on a slower machine.
  void ignore_deadlines(bool ignores);

  // Call between computations. Null stops the sampling.
  void set_sampler(Sampler* sampler);
  // Has the running computation poll soon. Safe in a signal handler.
  void request_poll();
  // The same, and has that poll tell the registry what is running.
  void request_sample();

 private:
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace fief
