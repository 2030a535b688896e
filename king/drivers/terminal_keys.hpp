// Turns the bytes that a terminal sends into belts, Dill's keystrokes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/heap.hpp"

namespace fief {

struct Keys {
  std::vector<Noun> belts;   // A run of text is one belt.
  bool has_unknown = false;  // Some key has no belt.
};

class KeyDecoder {
 public:
  // A key may be split between calls. Pasted text presses no key but Return.
  Keys decode(Heap& heap, std::string_view bytes);

 private:
  std::string unfinished_;
  bool is_after_return_ = false;
  bool is_pasting_ = false;
};

}  // namespace fief
