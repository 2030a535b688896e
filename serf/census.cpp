#include "serf/census.hpp"

namespace fief {

void meld(std::span<Noun> roots) {
  NounNumbering numbering;  // Each note is the word of the copy that is kept.
  AddressNumbers seen;
  struct Open {
    Noun cell;
    uint32_t head;  // 0 while the head is being walked.
  };
  WorkStack<Open> open;
  const auto kept = [&](uint32_t number) { return Noun::from_word(numbering.note(number)); };

  for (Noun& root : roots) {
    for (Noun noun = root;;) {
      uint32_t number = noun.is_direct() ? numbering.of_direct(noun, noun.word()) : seen[noun];
      if (number == 0 && noun.is_cell()) {
        open.push({noun, 0});
        noun = noun.head();
        continue;
      }
      if (number == 0) number = seen[noun] = numbering.of_big(noun, noun.word());
      while (!open.empty() && open.top().head != 0) {
        const auto [cell, head] = open.pop();
        cell.cell()->head = kept(head);
        cell.cell()->tail = kept(number);
        number = seen[cell] = numbering.of_cell(head, number, cell.word());
      }
      if (open.empty()) {
        root = kept(number);
        break;
      }
      open.top().head = number;
      noun = open.top().cell.tail();
    }
  }
}

}  // namespace fief
