// JSON, to and from text.
#include <charconv>
#include <utility>

#include "common/work_stack.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/order.hpp"

namespace fief::jets {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

// A cord that grows in place in the heap.
class Text {
 public:
  explicit Text(Heap& heap) : heap_(heap) {}

  void operator+=(char letter) { *extend(1) = letter; }
  void operator+=(std::string_view text) { std::ranges::copy(text, extend(text.size())); }
  char& back() { return bytes()[size_ - 1]; }

  Noun finish() {
    const size_t limbs = size_ / 8 + 1;
    std::fill_n(extend(8), 8, 0);
    return heap_.finish_atom(room_.first(limbs));
  }

 private:
  char* bytes() { return reinterpret_cast<char*>(room_.data()); }
  char* extend(size_t count) {
    if (size_ + count > room_.size_bytes()) grow(size_ + count);
    return bytes() + std::exchange(size_, size_ + count);
  }
  // Nothing else is allocated meanwhile, so the new room starts where the old one did.
  [[gnu::noinline]] void grow(size_t size) {
    if (!room_.empty()) heap_.finish_atom(room_.first(0));
    room_ = heap_.begin_atom(size / 4 + 64);
  }

  Heap& heap_;
  std::span<uint64_t> room_;
  size_t size_ = 0;
};

class Printer {
 public:
  explicit Printer(Heap& heap) : text_(heap) {}

  [[gnu::flatten]] JetResult print(Noun json) {
    for (work_.push({Part::value, json}); !work_.empty();) {
      if (!take(work_.pop())) return JetResult::decline();
    }
    return text_.finish();
  }

 private:
  // Each item and member is followed by a comma, and a bracket replaces the last.
  enum class Part { value, items, members, member, comma, bracket };
  struct Work {
    Part part;
    Noun noun;
  };

  bool take(Work work) {
    const auto [part, noun] = work;
    if (part == Part::value) return take_value(noun);
    if (part == Part::comma) {
      text_ += ',';
    } else if (part == Part::bracket) {
      text_.back() = static_cast<char>(noun.value());
    } else if (noun.is_atom()) {
      return noun.is_zero() && part != Part::member;
    } else if (part == Part::items) {
      push({{Part::items, noun.tail()}, {Part::comma, {}}, {Part::value, noun.head()}});
    } else if (part == Part::members) {
      const Noun sides = noun.tail();
      if (sides.is_atom()) return false;
      if (!sides.head().is_zero()) work_.push({part, sides.head()});
      work_.push({Part::member, noun.head()});
      if (!sides.tail().is_zero()) work_.push({part, sides.tail()});
    } else {
      if (!put_string(noun.head())) return false;
      text_ += ':';
      push({{Part::comma, {}}, {Part::value, noun.tail()}});
    }
    return true;
  }

  bool take_value(Noun json) {
    if (json.is_atom()) {
      text_ += "null";
      return json.is_zero();
    }
    const Noun tag = json.head();
    const Noun body = json.tail();
    if (tag.is("s"_tas)) return put_string(body);
    if (tag.is("n"_tas) && body.is_atom()) {
      text_ += AtomView(body).bytes();
    } else if (tag.is("b"_tas) && body.is_direct() && body.value() <= 1) {
      text_ += body.is_zero() ? "true" : "false";
    } else if (tag.is("a"_tas)) {
      text_ += '[';
      if (body.is_zero()) text_ += ',';
      push({{Part::bracket, "]"_tas}, {Part::items, body}});
    } else if (tag.is("o"_tas)) {
      text_ += '{';
      if (body.is_zero()) text_ += ',';
      push({{Part::bracket, "}"_tas}, {Part::members, body}});
    } else {
      return false;
    }
    return true;
  }

  bool put_string(Noun cord) {
    if (cord.is_cell()) return false;
    const AtomView view(cord);
    text_ += '"';
    const auto is_special = [](uint8_t byte) {
      return byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7f;
    };
    for (std::string_view rest = view.bytes();;) {
      const size_t plain = std::ranges::find_if(rest, is_special) - rest.begin();
      text_ += rest.substr(0, plain);
      if (plain == rest.size()) break;
      const uint8_t byte = rest[plain];
      rest.remove_prefix(plain + 1);
      if (byte == '"' || byte == '\\' || byte == '\n') {
        text_ += std::string{'\\', static_cast<char>(byte == '\n' ? 'n' : byte)};
      } else {
        text_ += std::string{'\\', 'u', '0', '0', hex_digits[byte / 16], hex_digits[byte % 16]};
      }
    }
    text_ += '"';
    return true;
  }

  void push(std::initializer_list<Work> last_first) {
    for (const Work& work : last_first) work_.push(work);
  }

  WorkStack<Work> work_;
  Text text_;
};

class Parser {
 public:
  Parser(Heap& heap, std::string_view text) : heap_(heap), text_(text), rest_(text) {}

  JetResult parse() {
    struct Open {
      char closer;
      size_t first;  // In `values_`, where an object's keys and values alternate.
    };
    WorkStack<Open> open;
    for (;;) {
      heap_.need_room(4 * sizeof(Noun) * (values_.size() + open.size()));
      if (!open.empty() && open.top().closer == '}' && !(take_string() && take_token(':'))) break;
      if (const bool is_array = take_token('['); is_array || take_token('{')) {
        open.push({is_array ? ']' : '}', values_.size()});
        skip_space();
        if (!rest_.starts_with(open.top().closer)) continue;
      } else if (!take_scalar()) {
        break;
      }
      while (!open.empty() && take_token(open.top().closer)) {
        const Open done = open.pop();
        close(done.closer, done.first);
      }
      skip_space();
      if (open.empty() && rest_.empty()) return heap_.cell({}, values_[0]);
      if (open.empty() || !take(',')) break;
    }
    // The Hoon drops an escaped zero, even from the middle of a character.
    return text_.find("\\u0000") == std::string_view::npos ? Noun{} : JetResult::decline();
  }

 private:
  void close(char closer, size_t first) {
    const std::span<Noun> parts = std::span(values_).subspan(first);
    Noun json;
    if (closer == ']') {
      json = heap_.cell("a"_tas, heap_.list(parts));
    } else {
      const std::span<Noun> pairs = parts.first(parts.size() / 2);
      for (size_t i = 0; i < pairs.size(); ++i)
        pairs[i] = heap_.cell(parts[2 * i], parts[2 * i + 1]);
      json = heap_.cell("o"_tas, to_map(heap_, pairs));
    }
    values_.resize(first);
    values_.push_back(json);
  }

  bool take_scalar() {
    const char* start = rest_.data();
    if (rest_.starts_with('"')) {
      if (!take_string()) return false;
      values_.back() = heap_.cell("s"_tas, values_.back());
    } else if (take("null")) {
      values_.emplace_back();
    } else if (const bool is_true = take("true"); is_true || take("false")) {
      values_.push_back(heap_.cell("b"_tas, Noun::loobean(is_true)));
    } else {
      take('-');
      if (!(take('0') || take_digits()) || (take('.') && !take_digits())) return false;
      if (take('e') || take('E')) {
        if (!take('+')) take('-');
        if (!take_digits()) return false;
      }
      values_.push_back(heap_.cell("n"_tas, heap_.cord({start, rest_.data()})));
    }
    return true;
  }

  bool take_string() {
    if (!take_token('"')) return false;
    for (string_.clear(); !take('"');) {
      string_ += take_while(
          [](uint8_t byte) { return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\'; });
      if (!rest_.starts_with('"') && !(take('\\') ? take_escape() : take_multibyte())) return false;
    }
    values_.push_back(heap_.cord(string_));
    return true;
  }

  // UTF-8 is valid if it is how its own code point is written.
  bool take_multibyte() {
    const size_t size = rest_.empty() ? 0 : std::countl_one(static_cast<uint8_t>(rest_[0]));
    if (size < 2 || size > 4 || size > rest_.size()) return false;
    uint32_t point = rest_[0] & 0x7f >> size;
    for (size_t i = 1; i < size; ++i) point = point << 6 | (rest_[i] & 0x3f);
    const size_t before = string_.size();
    return put_point(point) && string_.size() == before + size &&
           take(std::string_view(string_).substr(before));
  }

  bool take_escape() {
    constexpr std::string_view names = "\"\\/bfnrt";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; i < names.size(); ++i) {
      if (take(names[i])) return put_point(meanings[i]);
    }
    const uint32_t unit = take_unit("u");
    if (unit >> 10 != 0xd800 >> 10) return put_point(unit);
    const uint32_t low = take_unit("\\u");
    return low >> 10 == 0xdc00 >> 10 && put_point(0x10000 + (unit % 1024 << 10) + low % 1024);
  }

  // Four hex digits after a prefix, or else 0.
  uint32_t take_unit(std::string_view prefix) {
    uint32_t unit = 0;
    if (!take(prefix) || rest_.size() < 4 ||
        std::from_chars(rest_.data(), rest_.data() + 4, unit, 16).ptr != rest_.data() + 4)
      return 0;
    rest_.remove_prefix(4);
    return unit;
  }

  bool put_point(uint32_t point) {
    if (point == 0 || point > 0x10ffff || point >> 11 == 0xd800 >> 11) return false;
    int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    string_ += static_cast<char>((more == 0 ? 0 : 0xff80 >> more) | point >> 6 * more);
    while (more-- > 0) string_ += static_cast<char>(0x80 | (point >> 6 * more & 0x3f));
    return true;
  }

  bool take(char letter) { return take({&letter, 1}); }
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  bool take_token(char letter) {
    skip_space();
    return take(letter);
  }
  std::string_view take_while(auto fits) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, fits));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  bool take_digits() {
    return !take_while([](char letter) { return letter >= '0' && letter <= '9'; }).empty();
  }
  void skip_space() {
    take_while([](char letter) {
      return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
    });
  }

  Heap& heap_;
  std::string_view text_;
  std::string_view rest_;
  std::vector<Noun> values_;
  std::string string_;
};

}  // namespace

void add_json(JetList& jets) {
  jets.add("one/two/tri/qua/pen/hex/json/en", one_argument,
           "0 [%s 2132550241] [%a [%b 0] [%n '1'] [%a 0] 0] [%o [%a 0] [[%b %o 0] 0 0] [%c 0] 0 0]",
           [](Heap& heap, Any json) { return Printer(heap).print(json); });
  jets.add("one/two/tri/qua/pen/hex/json/de", one_argument,
           R"('null' ' [true, -1.5e3]' '{"a":{},"b":"\\u00e9","c":1,"a":[]}' '' '[1,]')",
           [](Heap& heap, Atom text) { return Parser(heap, AtomView(text).bytes()).parse(); });
}

}  // namespace fief::jets
