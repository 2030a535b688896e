#include "serf/nock/ir.hpp"

#include <fmt/core.h>

#include "common/mug.hpp"

namespace fief::ir {
namespace {

std::string print(Operand operand, const Code& code) {
  if (!is_constant(operand)) return fmt::format("r{}", operand);
  const Noun noun = code.constants[~operand];
  if (noun.is(missing)) return "missing";
  return noun.is_direct() ? std::to_string(noun.value()) : fmt::format("<{:x}>", mug(noun));
}

}  // namespace

Site site_for(const Instruction& instruction, const Code& code) {
  Site site{.code = &code,
            .first_location = static_cast<uint32_t>(code.locations.size()),
            .frame = instruction.frame,
            .argument_count = instruction.operand_count};
  switch (instruction.op) {
    case Op::call:
    case Op::dispatch:
      break;
    case Op::increment:
      site.service = Service::increment;
      break;
    case Op::jet:
      site.service = Service::jet;
      site.jet = instruction.jet;
      break;
    case Op::service:
      site.service = instruction.service;
      break;
    default:
      site.service = Service::crash;
  }
  return site;
}

std::string print(const Function& function, const Code& code) {
#define FIEF_TEXT(name, traits) #name,
  constexpr const char* names[] = {FIEF_OPERATIONS(FIEF_TEXT)};
#undef FIEF_TEXT
  std::string text;
  for (const Instruction& instruction : function.instructions) {
    if (instruction.result != no_result) text += print(instruction.result, code) + " = ";
    text += names[static_cast<size_t>(instruction.op)];
    if (instruction.op == Op::jet) text += fmt::format(" {}", instruction.jet->label);
    if (instruction.op == Op::service) {
      text += fmt::format(" #{}", static_cast<int>(instruction.service));
    }
    for (const Operand operand : function.operands_of(instruction)) {
      text += " " + print(operand, code);
    }
    const bool is_test = has_trait(instruction.op, jumps) && instruction.op != Op::jump;
    if (is_test) text += instruction.sense ? " then" : " else";
    if (has_trait(instruction.op, jumps) || instruction.op == Op::label) {
      text += fmt::format(" L{}", instruction.label);
    }
    text += '\n';
  }
  return text;
}

}  // namespace fief::ir
