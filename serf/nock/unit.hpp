// The things that the linker keeps: what can be called, and the code made for it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <utility>
#include <vector>

#include "common/noun.hpp"
#include "serf/jets/jet.hpp"
#include "serf/nock/sampler.hpp"
#include "serf/nock/shape.hpp"

namespace fief {

constexpr size_t max_arguments = 8;

// Two words that are not nouns: a computation failed; a cache has no entry.
constexpr Noun failed = Noun::from_word(0);
constexpr Noun missing = Noun::from_word(1);

// How a subject is spread over arguments. The bits walk its tree in preorder: 1 for a cell that
// is passed as its two parts, 0 for a noun that is passed whole. Exact parts are not passed.
struct Layout {
  static constexpr uint8_t max_splits = 30;

  void add(bool is_split) { bits |= uint64_t{is_split} << size++; }
  // Reads the next bit. Past the end it is 0, so the default layout passes the subject whole.
  bool take() { return (std::exchange(bits, bits >> 1) & 1) != 0; }
  bool operator==(const Layout& other) const { return bits == other.bits; }

  uint64_t bits = 0;
  uint8_t size = 0;
};

// A formula, to be run on subjects of one shape.
struct Callee {
  enum class Mode : uint8_t {
    nock,
    may_be_jet,  // The formula is the subject's whole battery, called by opcode 9.
    walk,        // The subject is [subject formula], and first goes through a Walker.
  };

  Shape* formula = nullptr;
  Shape* subject = nullptr;  // Null if it has not been looked at.
  Mode mode = Mode::nock;

  bool operator==(const Callee&) const = default;
};

// The units of one callee.
struct Family {
  Callee callee;
  // The layout for which the formula is compiled. Units with another one only rearrange their
  // arguments and go on to that unit.
  std::optional<Layout> layout;
  std::vector<Unit*> units;
  bool is_used = true;  // Made, or found at run time, since the last sweep.
  bool is_marked = false;
};

struct Code;

// Something to call. It is compiled when it is first called.
struct Unit {
  const void* entry = nullptr;  // The back end's. Native code calls through it.
  Code* code = nullptr;
  Family* family = nullptr;
  Layout layout;
  // Holds the formula's code whatever its layout, for subjects that cannot be rearranged.
  bool is_fallback = false;
  uint32_t trap_count = 0;  // Crashes that native code has left to the processor to notice.
};

// What a call asks of a noun whose shape is known only at run time: its key.
struct Selector {
  enum class Kind : uint8_t {
    arm,              // The key is the core, and the one argument.
    arm_with_sample,  // The key is the core; the arguments are a new sample, and its context.
    formula,          // The key is the formula; the argument is the subject.
    context,          // The subject is `heads` on top of the key, passed in `layout`.
  };

  Kind kind = Kind::arm;
  uint64_t axis = 0;  // Of the arm.
  Shape* formula = nullptr;
  Callee::Mode mode = Callee::Mode::nock;
  Layout layout = {};
  std::vector<Shape*> heads = {};  // Outermost first; null for a variable.
  uint64_t code = 0;               // Added to a stamp, gives the key in the dispatch cache.
  bool is_marked = false;
};

// Work that compiled code hands to the runtime.
enum class Service : uint8_t {
  none,  // The site is a call.
  crash,
  poll,
  increment,
  slot,  // Of an axis too big to walk in line.
  edit,
  jet,
  bound_jet,  // The address of the jet that a core is bound to, as an atom.
  declare,
  slog,
  read_clock,
  report_time,
  enter_loop,  // The formula, the subject and the clue.
  leave_loop,
  enter_deadline,
  leave_deadline,
  find_memo,       // The key's parts. Gives `missing` or the product.
  save_memo,       // The product, then the key's parts.
  find_kept_memo,  // The same two, with a KeptMemos::Cache after the key.
  save_kept_memo,
  drop_ford,
  walk,
  mink,
  mice,
  scry,
};

// A stack-trace frame that is owed while some code runs. Its clue is built only after a crash,
// from constants and from pins: values that the code keeps somewhere for the purpose.
struct TraceFrame {
  static constexpr int32_t none = -1;
  static constexpr int32_t cons_step = INT32_MAX;

  Noun tag;  // 0 if this is no frame, but the recipe for the core of a jet that may decline.
  int32_t parent = none;
  // The clue, in postfix: a constant (negative, as in the IR), a pin's index, or `cons_step`.
  uint32_t first_step = 0;
  uint32_t step_count = 0;
};

// A place where compiled code can be stopped. A location is an index into the machine frame.
struct Site {
  const Code* code = nullptr;
  const Jet* jet = nullptr;
  uint32_t first_location = 0;  // The pins, in order; then every live noun.
  uint32_t offset = 0;          // In native code.
  int32_t frame = TraceFrame::none;
  uint16_t pin_count = 0;
  uint16_t live_count = 0;
  Service service = Service::none;
  uint8_t argument_count = 0;
};

// What compiling a unit made. Native code reaches `constants` and `sites` by 32-bit offsets,
// so those come from the linker's arena.
struct Code {
  // The location at which a counted loop keeps its count.
  static constexpr int count_location = 0;

  explicit Code(std::pmr::memory_resource* arena) : constants(arena), sites(arena) {}

  Unit* unit = nullptr;
  std::pmr::vector<Noun> constants;
  std::pmr::vector<Site> sites;
  std::vector<int16_t> locations;
  std::vector<TraceFrame> frames;
  std::vector<int32_t> clue_steps;
  // A loop under trace hints counts its turns instead of recursing. Each turn owes this frame.
  int32_t loop_frame = TraceFrame::none;
  uint32_t frame_size = 0;  // In words.

  // What the code refers to, which must live as long as it does.
  std::vector<Shape*> shapes;
  std::vector<Unit*> callees;
  std::vector<Selector*> selectors;

  std::shared_ptr<const void> instructions;  // The back end's.
};

// What compiled code reads and writes. It starts the arena, and a register points at it.
struct Context {
  static constexpr size_t dispatch_size = 1 << 16;

  struct Dispatch {
    uint64_t key;
    Unit* unit;
  };

  // Maps and sets mug the same few atoms again and again.
  static constexpr int atom_mug_bits = 13;
  struct AtomMugs {
    uint64_t word;
    uint32_t mug;
    uint32_t mug_of_mug;
  };

  uint64_t no_stamp = 0;  // Read in place of an atom's stamp.
  // Code polls when the heap's top reaches this. Setting it to 0 is how it is interrupted.
  std::atomic<uintptr_t> heap_limit = 0;
  uintptr_t stack_limit = 0;
  uint64_t cell_bound = Noun::big_tag;
  Unit* dispatch_miss = nullptr;
  std::array<const void*, 8> stubs = {};
  std::array<Noun, max_arguments + 1> arguments;  // Of a service.
  Sampler* sampler = nullptr;
  // These start as zeros, as the arena's pages do.
  Dispatch dispatch[dispatch_size];
  AtomMugs atom_mugs[1 << atom_mug_bits];
};

}  // namespace fief
