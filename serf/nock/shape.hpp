// Shapes: hidden classes for Nock cores.
//
// A Hoon subject is a chain of tails whose heads are batteries and variables, ending in the
// standard library: [battery [sample [battery [variable library]]]]. A shape records which
// batteries such a chain holds, and where. Code is compiled for a shape, so it knows every arm
// that it can reach, and every jet's parents, with no check at run time.
//
// A cell's stamp is the id of a shape that describes it. Compiled code stamps the cores that it
// builds; `classify` stamps the rest. A stamp is always true, but may say less than it could.
// Ids are never reused, so the stamp of a freed shape just means "not stamped".
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "common/heap.hpp"
#include "serf/jets/registry.hpp"
#include "serf/nock/survey.hpp"
#include "serf/nock/word_map.hpp"

namespace fief {

struct Unit;

struct Shape {
  enum class Kind : uint8_t {
    any,      // Nothing is known, and there is nothing to find out.
    formula,  // Exactly `noun`, which is a formula or a battery.
    core,     // Exactly `noun`, a core with no variables. `tail` is null for a root.
    chain,    // A cell. `head` is its battery, or null for a variable.
  };

  [[nodiscard]] bool is_exact() const { return kind == Kind::formula || kind == Kind::core; }
  const FormulaFacts& facts() {
    if (!known_facts) known_facts = std::make_unique<FormulaFacts>(noun);
    return *known_facts;
  }

  Kind kind = Kind::any;
  bool is_marked = false;
  bool ends_exact = false;   // The chain ends in a `core`.
  uint16_t fixed_heads = 0;  // A bit for each of the chain's first heads that the shape is sure of.
  uint32_t id = 0;
  uint32_t depth = 0;
  Shape* head = nullptr;
  Shape* tail = nullptr;
  Noun noun;

  // For a formula.
  uint32_t family_count = 0;
  std::unique_ptr<FormulaFacts> known_facts;
  std::vector<Unit*> dependents;  // Compiled on the strength of this battery's registrations.
};

// The stamp of a cell of unknown shape whose head is known to be a variable.
constexpr uint32_t variable_stamp = 1;
constexpr uint32_t stamp_count = uint32_t{1} << 31;

class ShapeTable final : private RootSet {
 public:
  // Keeps each shape's `fixed_heads` in `fixed_heads_by_id`, where compiled code can read it.
  ShapeTable(Heap& heap, const Registry& registry, std::span<uint16_t> fixed_heads_by_id);
  ~ShapeTable() override;

  Shape* any() { return &any_; }
  // The shape of a cell that is used as code. Equal cells get the same one.
  Shape* formula(Noun cell);
  // The same, but null if there is none yet.
  Shape* find_formula(Noun cell);
  // The same if `noun` seems to be a battery, else null. The last head in a chain may be a root's.
  Shape* battery(Noun noun, bool is_last = false);
  // The shape of a cell, from those of its parts.
  Shape* chain(Shape* head, Shape* tail);

  Shape* classify(Noun noun);
  // The same for a cell whose head, a cell, is being used as a battery.
  Shape* classify_core(Noun core);
  Shape* stamped(Noun cell) { return by_id_.find(cell.cell()->stamp); }

  // A noun of this shape, with 0 for everything unknown.
  Noun example(const Shape* shape);

  static void mark(Shape* shape);
  // Frees the shapes that are not marked, and unmarks the rest.
  void sweep();
  [[nodiscard]] const std::vector<std::unique_ptr<Shape>>& all() const { return shapes_; }

 private:
  void trace(Collector& collector) override;
  Shape* add(Shape::Kind kind, Shape* head, Shape* tail, Noun noun);
  void index(Shape* shape);
  Shape* stamp(Noun cell, Shape* head, Shape* tail);

  Heap& heap_;
  const Registry& registry_;
  std::span<uint16_t> fixed_heads_by_id_;
  Shape any_;
  std::vector<std::unique_ptr<Shape>> shapes_;  // Oldest first.
  size_t traced_count_ = 0;
  WordMap<Shape> by_id_;
  WordMap<Shape> by_parts_;
  std::unordered_multimap<uint32_t, Shape*> by_mug_;  // Formulas and roots.
};

}  // namespace fief
