// The portable back end: it interprets the IR, with each register given a slot in a frame.
#include <algorithm>

#include "common/equal.hpp"
#include "serf/nock/runtime.hpp"

namespace fief {
namespace {

using ir::Op;
using ir::Operand;

// An instruction whose registers have become frame locations.
struct Step {
  Op op;
  bool sense;
  uint8_t operand_count;
  int32_t result;
  Operand first;
  Operand second;
  uint32_t number;  // A stamp, or the index of the step to jump to.
  const Operand* operands;
  const Site* site;
  union {
    Unit* unit;
    Selector* selector;
  };
};

struct Program {
  std::vector<Step> steps;
  std::vector<Operand> operands;
  const Code* code = nullptr;
  uint32_t parameter_count = 0;
};

// The words above a frame's slots.
struct Link {
  const Step* call;  // In the caller, whose frame comes next; null if this is the run's first.
  const Program* caller;
  bool is_caller_scanned;
};

constexpr int32_t discarded_location = 1;
constexpr int32_t first_parameter = 2;

class Translator {
 public:
  Translator(const ir::Function& function, const ir::Liveness& liveness, Code& code)
      : function_(function),
        liveness_(liveness),
        code_(code),
        slots_(function.register_count, -1) {}

  void translate(Program& program) {
    find_last_uses();
    const auto& instructions = function_.instructions;
    // Steps point into these, so they must not grow.
    program.operands.reserve(function_.operands.size());
    code_.sites.reserve(1 + std::count_if(instructions.begin(), instructions.end(), [](auto& one) {
                          return ir::has_trait(one.op, ir::traced);
                        }));
    program.code = &code_;
    program.parameter_count = function_.parameter_count;
    code_.sites.push_back({.code = &code_, .service = Service::poll});
    for (uint32_t reg = 0; reg < function_.parameter_count; ++reg) {
      slots_[reg] = first_parameter + static_cast<int32_t>(busy_until_.size());
      busy_until_.push_back(last_use_[reg]);
      code_.locations.push_back(static_cast<int16_t>(slots_[reg]));
      ++code_.sites[0].live_count;
    }

    std::vector<uint32_t> label_steps(function_.label_count);
    for (size_t index = 0; index < instructions.size(); ++index) {
      if (instructions[index].op == Op::label) {
        label_steps[instructions[index].label] = static_cast<uint32_t>(program.steps.size());
      } else {
        program.steps.push_back(step_for(index, program));
      }
    }
    for (Step& step : program.steps) {
      if (ir::has_trait(step.op, ir::jumps)) step.number = label_steps[step.number];
    }
    code_.frame_size = first_parameter + static_cast<uint32_t>(busy_until_.size());
  }

 private:
  void find_last_uses() {
    last_use_.resize(function_.register_count);
    for (size_t index = 0; index < function_.instructions.size(); ++index) {
      const ir::Instruction& instruction = function_.instructions[index];
      for (const auto used : {function_.operands_of(instruction), function_.pins_of(instruction)}) {
        for (const Operand operand : used) {
          if (!ir::is_constant(operand)) last_use_[operand] = index;
        }
      }
    }
  }

  // A register keeps its slot from where it is first set to its last use.
  int32_t slot_for_result(Operand reg, size_t index) {
    if (reg == ir::no_result || last_use_[reg] <= index) return discarded_location;
    if (slots_[reg] >= 0) return slots_[reg];
    auto free = std::find_if(busy_until_.begin(), busy_until_.end(),
                             [index](size_t until) { return until <= index; });
    if (free == busy_until_.end()) free = busy_until_.insert(free, 0);
    *free = last_use_[reg];
    return slots_[reg] = first_parameter + static_cast<int32_t>(free - busy_until_.begin());
  }

  Step step_for(size_t index, Program& program) {
    const ir::Instruction& instruction = function_.instructions[index];
    Step step{};
    step.op = instruction.op;
    step.sense = instruction.sense;
    step.number = instruction.number;
    step.unit = instruction.unit;
    step.operand_count = instruction.operand_count;
    step.operands = program.operands.data() + program.operands.size();
    for (const Operand operand : function_.operands_of(instruction)) {
      program.operands.push_back(ir::is_constant(operand) ? operand : slots_[operand]);
    }
    if (step.operand_count > 0) step.first = step.operands[0];
    if (step.operand_count > 1) step.second = step.operands[1];
    if (ir::has_trait(instruction.op, ir::traced)) step.site = add_site(index);
    const Operand result =
        instruction.op == Op::jump
            ? function_.instructions[liveness_.index_of_label(instruction.label)].result
            : instruction.result;
    step.result = slot_for_result(result, index);
    return step;
  }

  const Site* add_site(size_t index) {
    const ir::Instruction& instruction = function_.instructions[index];
    Site& site = code_.sites.emplace_back(ir::site_for(instruction, code_));
    const auto locate = [this](Operand reg) {
      code_.locations.push_back(static_cast<int16_t>(slots_[reg]));
    };
    for (const Operand pin : function_.pins_of(instruction)) locate(pin);
    site.pin_count = static_cast<uint16_t>(code_.locations.size() - site.first_location);
    if (ir::has_trait(instruction.op, ir::collects)) {
      ir::for_each_kept(function_, liveness_, index, locate);
    }
    site.live_count =
        static_cast<uint16_t>(code_.locations.size() - site.first_location - site.pin_count);
    return &site;
  }

  const ir::Function& function_;
  const ir::Liveness& liveness_;
  Code& code_;
  std::vector<int32_t> slots_;
  std::vector<size_t> last_use_;
  std::vector<size_t> busy_until_;  // For each slot.
};

class Interpreter final : public Executor {
 public:
  explicit Interpreter(Runtime& runtime) : runtime_(runtime) {}

  const void* compile(const ir::Function& function, const ir::Liveness& liveness,
                      Code& code) override {
    auto program = std::make_shared<Program>();
    Translator(function, liveness, code).translate(*program);
    code.instructions = program;
    return program.get();
  }

  [[nodiscard]] const void* lazy_entry() const override { return nullptr; }
  Stack& stack() override { return stack_; }

  Noun run(Unit& unit, const Noun* arguments) override {
    Run current{nullptr, nullptr, innermost_};
    innermost_ = &current;
    Noun* const below =
        current.outer != nullptr ? current.outer->frame : reinterpret_cast<Noun*>(stack_.top());
    const Noun product = interpret(current, &unit, arguments, reinterpret_cast<Link*>(below) - 1);
    if (product.is(failed)) runtime_.unwind();
    innermost_ = current.outer;
    return product;
  }

  void walk(Frames frames, const FrameVisitor& visit) override {
    for (const Run* run = innermost_; run != nullptr; run = run->outer) {
      Noun* frame = run->frame;
      for (const Site* site = run->site;;) {
        visit(*site, frame);
        Link* link = link_of(frame, *site->code);
        if (link->call == nullptr) break;
        if (frames == Frames::unscanned && std::exchange(link->is_caller_scanned, true)) break;
        site = link->call->site;
        frame = reinterpret_cast<Noun*>(link + 1);
      }
      if (frames == Frames::innermost_run) return;
    }
  }

 private:
  struct Run {
    // Where it has stopped for a service.
    const Site* site;
    Noun* frame;
    Run* outer;
  };

  static Link* link_of(Noun* frame, const Code& code) {
    return reinterpret_cast<Link*>(frame + code.frame_size);
  }

  Noun interpret(Run& run, Unit* unit, const Noun* first_arguments, Link* link);

  Runtime& runtime_;
  Stack stack_;
  Run* innermost_ = nullptr;
};

// One function, so that the machine's state stays in registers.
// NOLINTNEXTLINE(readability-function-cognitive-complexity)
Noun Interpreter::interpret(Run& run, Unit* unit, const Noun* first_arguments, Link* link) {
  Heap& heap = runtime_.heap();
  Linker& linker = runtime_.linker();
  Context& context = runtime_.arena().context();
  Noun* const arguments = context.arguments.data();
  const Program* program = nullptr;
  const Noun* constants = nullptr;
  const Step* step = nullptr;
  Noun* frame = nullptr;

  const auto read = [&](Operand operand) {
    return *(ir::is_constant(operand) ? constants + ~operand : frame + operand);
  };
  const auto gather = [&](size_t skipped) {
    for (size_t i = skipped; i < step->operand_count; ++i) {
      arguments[i - skipped] = read(step->operands[i]);
    }
  };
  const auto serve = [&](const Site* site) {
    run.site = site;
    run.frame = frame;
    return runtime_.serve(*site, frame);
  };
  const auto branch = [&](bool outcome) {
    step = outcome == step->sense ? &program->steps[step->number] : step + 1;
  };

  std::copy_n(first_arguments, max_arguments, arguments);
  *link = {nullptr, nullptr, false};
enter:
  if (unit->entry == nullptr) linker.compile(*unit);
  program = static_cast<const Program*>(unit->entry);
  constants = program->code->constants.data();
  frame = reinterpret_cast<Noun*>(link) - program->code->frame_size;
  frame[Code::count_location] = Noun::from_word(0);
start:
  for (uint32_t i = 0; i < program->parameter_count; ++i) frame[first_parameter + i] = arguments[i];
  if (reinterpret_cast<uintptr_t>(*heap.top_address()) >=
          context.heap_limit.load(std::memory_order_relaxed) ||
      reinterpret_cast<uintptr_t>(frame) < context.stack_limit) [[unlikely]] {
    if (serve(program->code->sites.data()).is(failed)) return failed;
  }
  for (step = program->steps.data();;) {
    Noun result;
    switch (step->op) {
      case Op::head:
        result = read(step->first).head();
        break;
      case Op::tail:
        result = read(step->first).tail();
        break;
      case Op::checked_head:
        result = read(step->first);
        if (result.is_atom()) return serve(step->site);
        result = result.head();
        break;
      case Op::checked_tail:
        result = read(step->first);
        if (result.is_atom()) return serve(step->site);
        result = result.tail();
        break;
      case Op::cons:
        result = heap.cell(read(step->first), read(step->second));
        result.cell()->stamp = step->number;
        break;
      case Op::restamp: {
        const uint32_t stamp = read(step->second).cell()->stamp;
        result = read(step->first);
        if ((runtime_.arena().fixed_heads()[stamp] & step->number) == 0)
          result.cell()->stamp = stamp;
        break;
      }
      case Op::require_no:
        if (read(step->first).is(Noun::loobean(false))) break;
        [[fallthrough]];
      case Op::crash:
        return serve(step->site);
      case Op::increment:
        result = Noun::from_word(read(step->first).word() - 1);
        if (result.is_direct()) break;
        [[fallthrough]];
      case Op::jet:
      case Op::service:
        gather(0);
        result = serve(step->site);
        if (result.is(failed)) return failed;
        break;
      case Op::if_cell:
        branch(read(step->first).is_cell());
        continue;
      case Op::if_same:
        branch(read(step->first).is(read(step->second)));
        continue;
      case Op::if_equal:
        branch(equal(read(step->first), read(step->second)));
        continue;
      case Op::jump:
        frame[step->result] = read(step->first);
        step = &program->steps[step->number];
        continue;
      case Op::label:
        break;
      case Op::call:
        link = reinterpret_cast<Link*>(frame) - 1;
        *link = {step, program, false};
        [[fallthrough]];
      case Op::tail_call:
        gather(0);
        unit = step->unit;
        goto enter;
      case Op::dispatch:
        link = reinterpret_cast<Link*>(frame) - 1;
        *link = {step, program, false};
        [[fallthrough]];
      case Op::tail_dispatch:
        gather(1);
        unit = linker.find(*step->selector, read(step->first), arguments);
        goto enter;
      case Op::loop:
        gather(0);
        frame[Code::count_location] =
            Noun::from_word(frame[Code::count_location].word() + uint64_t{step->sense});
        goto start;
      case Op::give:
        result = read(step->first);
        if (link->call == nullptr) return result;
        step = link->call;
        program = link->caller;
        constants = program->code->constants.data();
        frame = reinterpret_cast<Noun*>(link + 1);
        link = link_of(frame, *program->code);
        break;
    }
    frame[step->result] = result;
    ++step;
  }
}

}  // namespace

std::unique_ptr<Executor> make_interpreter(Runtime& runtime) {
  return std::make_unique<Interpreter>(runtime);
}

}  // namespace fief
