#include "king/drivers/terminal_keys.hpp"

#include <algorithm>
#include <utility>

#include "common/printable.hpp"

namespace fief {
namespace {

constexpr char escape = 0x1b;
constexpr size_t longest_sequence = 32;
constexpr std::string_view paste_start = "\x1b[200~";
constexpr std::string_view paste_end = "\x1b[201~";
constexpr char32_t byte_order_mark = 0xfeff;

bool is_backspace(char byte) { return byte == '\b' || byte == 0x7f; }

bool is_return(char byte) { return byte == '\r' || byte == '\n'; }

bool is_control(char byte) { return static_cast<uint8_t>(byte) < ' ' || byte == 0x7f; }

// The length of the control key or escape sequence that starts `bytes`; 0 if it is unfinished.
size_t key_size(std::string_view bytes) {
  if (bytes[0] != escape) return 1;
  if (bytes.size() == 1) return 0;
  if (bytes[1] != '[' && bytes[1] != 'O') {
    const bool is_meta = is_backspace(bytes[1]) || (bytes[1] >= ' ' && bytes[1] <= '~');
    return is_meta ? 2 : 1;
  }
  for (size_t i = 2; i < bytes.size(); ++i) {
    if (is_control(bytes[i])) return i;
    if (bytes[i] >= '@' || i == longest_sequence) return i + 1;
  }
  return 0;
}

// Of what follows ESC [ or ESC O. Dill has no Home, End or modified arrows, but its line editor has
// keys that do the same.
std::optional<Noun> belt_of_sequence(Heap& heap, std::string_view code) {
  const char last = code.back();
  // A second number is 1, plus 1 for Shift, 2 for Alt and 4 for Ctrl.
  const size_t split = code.find(';');
  const bool is_by_word = split < code.size() - 1 && code[split + 1] > '2';
  const auto is_key = [&](std::string_view numbers) {
    return last == '~' && std::min(split, code.size() - 1) == 1 &&
           numbers.find(code[0]) != std::string_view::npos;
  };
  if (is_by_word && last == 'C') return heap.tuple("mod", "met", 'f');
  if (is_by_word && last == 'D') return heap.tuple("mod", "met", 'b');
  if (last >= 'A' && last <= 'D') return heap.tuple("aro", "udrl"[last - 'A']);
  if (is_key("3")) return is_by_word ? heap.tuple("mod", "met", 'd') : heap.tuple("del", 0);
  if (last == 'H' || is_key("17")) return heap.tuple("mod", "ctl", 'a');
  if (last == 'F' || is_key("48")) return heap.tuple("mod", "ctl", 'e');
  return std::nullopt;
}

std::optional<Noun> belt_of(Heap& heap, std::string_view key) {
  if (key.size() > 2) return belt_of_sequence(heap, key.substr(2));
  const char last = key.back();
  if (key.size() == 2) {
    if (is_backspace(last)) return heap.tuple("mod", "met", "bac", 0);
    return heap.tuple("mod", "met", last);
  }
  if (is_backspace(last)) return heap.tuple("bac", 0);
  if (is_return(last)) return heap.tuple("ret", 0);
  if (last >= 1 && last <= 26) return heap.tuple("mod", "ctl", 'a' + last - 1);
  return std::nullopt;
}

}  // namespace

Keys KeyDecoder::decode(Heap& heap, std::string_view bytes) {
  const std::string input = std::exchange(unfinished_, {}).append(bytes);
  Keys keys;
  std::vector<Noun> text;
  const auto end_text = [&] {
    if (!text.empty()) keys.belts.push_back(heap.tuple("txt", heap.list(text)));
    text.clear();
  };

  std::string_view rest = input;
  while (!rest.empty()) {
    const bool ends_crlf = std::exchange(is_after_return_, rest[0] == '\r') && rest[0] == '\n';
    if (ends_crlf) {
      rest.remove_prefix(1);
    } else if (is_control(rest[0])) {
      const size_t size = key_size(rest);
      if (size == 0) break;
      const std::string_view key = rest.substr(0, size);
      rest.remove_prefix(size);
      if (key == paste_start || key == paste_end) {
        is_pasting_ = key == paste_start;
      } else if (!is_pasting_ || is_return(key[0])) {
        end_text();
        const auto belt = belt_of(heap, key);
        if (belt) keys.belts.push_back(*belt);
        keys.has_unknown |= !belt;
      } else if (key == "\t") {
        text.insert(text.end(), 2, Noun::direct(' '));  // Hoon's gap.
      }
    } else {
      const auto character = take_character(rest);
      if (!character) break;
      if (*character != byte_order_mark) text.push_back(Noun::direct(*character));
    }
  }
  end_text();
  unfinished_ = rest;
  return keys;
}

}  // namespace fief
