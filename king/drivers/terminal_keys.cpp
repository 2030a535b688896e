#include "king/drivers/terminal_keys.hpp"

#include <utility>

#include "common/printable.hpp"

namespace fief {
namespace {

constexpr char escape = 0x1b;
constexpr size_t longest_sequence = 32;

bool is_backspace(char byte) { return byte == '\b' || byte == 0x7f; }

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

std::optional<Noun> belt_of(Heap& heap, std::string_view key) {
  const char last = key.back();
  if (key.size() == 1) {
    if (is_backspace(last)) return heap.tuple("bac", 0);
    if (last == '\r' || last == '\n') return heap.tuple("ret", 0);
    if (last >= 1 && last <= 26) return heap.tuple("mod", "ctl", 'a' + last - 1);
  } else if (key.size() == 2) {
    if (is_backspace(last)) return heap.tuple("mod", "met", "bac", 0);
    if (last >= 'a' && last <= 'z') return heap.tuple("mod", "met", last);
  } else {
    const std::string_view code = key.substr(2);
    if (last >= 'A' && last <= 'D') return heap.tuple("aro", "udrl"[last - 'A']);
    if (code == "3~") return heap.tuple("del", 0);
    // Dill has no Home or End, but its line editor has keys that do the same.
    if (code == "H" || code == "1~") return heap.tuple("mod", "ctl", 'a');
    if (code == "F" || code == "4~") return heap.tuple("mod", "ctl", 'e');
  }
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
      end_text();
      const auto belt = belt_of(heap, rest.substr(0, size));
      if (belt) keys.belts.push_back(*belt);
      keys.has_unknown |= !belt;
      rest.remove_prefix(size);
    } else {
      const auto character = take_character(rest);
      if (!character) break;
      text.push_back(Noun::direct(*character));
    }
  }
  end_text();
  unfinished_ = rest;
  return keys;
}

}  // namespace fief
