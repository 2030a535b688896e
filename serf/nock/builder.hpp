// Builds IR while tracking nouns symbolically: a cell is allocated only if it escapes, and a part
// that has been loaded is not loaded again.
#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "serf/nock/ir.hpp"
#include "serf/nock/shape.hpp"

namespace fief {

// What the compiler knows about a noun.
struct Value {
  enum class Kind : uint8_t {
    constant,
    pair,    // A cell made of `head` and `tail`, with no operand until it is allocated.
    opaque,  // Known only by its operand.
  };

  // True only on the current path through the code.
  struct Local {
    ir::Operand operand = ir::no_result;
    bool is_cell = false;
    Value* head = nullptr;
    Value* tail = nullptr;
  };

  [[nodiscard]] bool is_constant() const { return kind == Kind::constant; }
  [[nodiscard]] bool is_virtual() const {
    return kind == Kind::pair && local.operand == ir::no_result;
  }

  Kind kind = Kind::opaque;
  bool is_atom = false;
  bool is_loobean = false;
  bool is_registered_core = false;  // Worth looking at when the code runs.
  bool head_may_be_battery = false;
  bool is_shape_worked_out = false;
  Local local;
  Noun noun;
  Shape* shape = nullptr;
  // For a pair made by editing a core of unknown shape: that core, and a bit for each head in its
  // chain that was changed. The core's stamp may still be true of the pair.
  Value* original = nullptr;
  uint16_t changed_heads = 0;
};

// A place to jump to. It brings a value if its jumps do.
struct Label {
  uint32_t id = 0;
  bool is_used = false;
  uint32_t known_until = 0;  // Of the facts learned, those up to this one hold at every jump.
  ir::Operand result = ir::no_result;
  Shape* shape = nullptr;
  bool is_loobean = true;
};

// A trace frame that is in force. It reaches the code's tables only if something can crash.
struct Frame {
  Frame* parent = nullptr;
  Noun tag;
  std::vector<int32_t> steps;
  std::vector<ir::Operand> pins;
  uint32_t pin_count = 0;  // With its parents'.
  Noun constant_clue;      // If there are no steps.
  int32_t index = TraceFrame::none;
};

class Builder {
 public:
  Builder(ShapeTable& shapes, ir::Function& function, Code& code, const Shape* subject);

  Value* constant(Noun noun, Shape* shape = nullptr);
  Value* pair(Value* head, Value* tail);
  Value* parameter(Shape* shape);

  // Each gives null, having emitted a crash, if the noun is known not to have the part.
  Value* part(Value* value, bool is_tail);
  Value* slot(Value* value, uint64_t axis);
  Value* edit(Value* target, uint64_t axis, Value* replacement);
  // Whether `slot` needs no check. It may emit loads.
  bool has_slot(Value* value, uint64_t axis);
  // Jumps to `otherwise` unless `value` has a part at `axis`.
  void check_slot(Value* value, uint64_t axis, Label& otherwise);

  // Null if the shape can only be told when the code runs.
  Shape* shape_of(Value* value);
  // The shape of the head of `core`, now taken to be a battery, if that is a constant cell.
  Shape* battery_of(Value* core);
  // The same for a head that may well be a variable.
  Shape* likely_battery(Value* head);

  // Allocates `value` if need be.
  ir::Operand operand(Value* value);
  // Before a branch: allocates `value` if it is too large for each way to allocate separately.
  void settle(Value* value);
  // The instruction is valid until the next is emitted.
  ir::Instruction& emit(ir::Op op, std::span<const ir::Operand> operands);
  ir::Instruction& emit(ir::Op op, std::initializer_list<Value*> values);
  // Gives the last instruction a result.
  Value* result();
  Value* service(Service service, std::span<Value* const> arguments);
  Value* service(Service kind, std::initializer_list<Value*> arguments) {
    return service(kind, std::span(arguments.begin(), arguments.size()));
  }
  Value* crash();

  Label& new_label();
  // Each jumps if the test gives `sense`.
  void jump_if_cell(Value* value, bool sense, Label& label);
  void jump_if_equal(Value* left, Value* right, bool sense, Label& label);
  void jump(Label& label, Value* brought = nullptr);
  // Goes on at `label`. Gives what was brought, if anything.
  Value* bind(Label& label);
  // Makes `label` crash under the frames now in force, out of the way of the other code.
  void bind_to_crash(Label& label);
  [[nodiscard]] bool is_reachable() const { return is_reachable_; }

  void push_frame(Noun tag, Value* clue);
  [[nodiscard]] Frame* frame() const { return frame_; }
  void set_frame(Frame* frame) { frame_ = frame; }

  // A measure of the work done so far.
  [[nodiscard]] size_t size() const { return values_.size() + function_.instructions.size(); }
  void finish();

 private:
  struct Fact {
    Value* value;
    Value::Local before;
    uint32_t serial;
  };

  Value* opaque(ir::Operand operand);
  // For changing what is known on this path.
  Value::Local& learn(Value* value);
  ir::Operand constant_operand(Noun noun);
  void emit_jump(ir::Op op, std::initializer_list<Value*> values, bool sense, Label& label);
  void add_clue_steps(Frame& frame, Value* clue);
  int32_t index_of(Frame* frame);

  ShapeTable& shapes_;
  ir::Function& function_;
  Code& code_;
  // Without a library under the subject, an unknown tail is surely data.
  bool unknown_tails_are_data_;
  bool is_reachable_ = true;
  Frame* frame_ = nullptr;
  uint32_t last_serial_ = 0;
  std::vector<Noun> constants_;
  std::vector<Fact> facts_;
  std::vector<std::pair<Label*, Frame*>> crashes_;
  std::deque<Value> values_;
  std::deque<Label> labels_;
  std::deque<Frame> frames_;
};

}  // namespace fief
