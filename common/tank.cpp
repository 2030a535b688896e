#include "common/tank.hpp"

#include <algorithm>
#include <iterator>

namespace fief {
namespace {

// These bound the recursion below, and the work on a tank that shares its parts.
constexpr size_t max_depth = 1000;
constexpr ptrdiff_t max_bytes = ptrdiff_t{16} << 20;
constexpr ptrdiff_t bytes_per_tank = 16;

struct Tank {
  enum class Kind { leaf, rose, palm };

  Kind kind = Kind::leaf;
  std::string opener{};       // A leaf's text, a rose's opening or a palm's cap.
  std::string flat_opener{};  // What follows a palm's cap on one line.
  std::string separator{};
  std::string closer{};
  std::vector<Tank> items{};
  size_t flat_size = 0;
};

class Reader {
 public:
  Tank read(Noun noun, size_t depth) {
    budget_ -= bytes_per_tank;
    if (depth > max_depth || budget_ < 0) return leaf("...");
    if (noun.is_atom()) return leaf(take(noun));
    if (noun.head().is("leaf"_tas)) return leaf(read_tape(noun.tail()));

    Noun style;
    Noun items;
    Noun separator;
    Noun opener;
    Noun flat_opener;
    Noun closer;
    const bool is_palm = noun.head().is("palm"_tas);
    if (!(is_palm || noun.head().is("rose"_tas)) || !unpack(noun.tail(), style, items) ||
        !(is_palm ? unpack(style, separator, opener, flat_opener, closer)
                  : unpack(style, separator, opener, closer))) {
      return leaf("<bad tank>");
    }
    Tank tank{is_palm ? Tank::Kind::palm : Tank::Kind::rose, read_tape(opener),
              read_tape(flat_opener), read_tape(separator), read_tape(closer)};
    tank.flat_size = tank.opener.size() + tank.flat_opener.size() + tank.closer.size();
    for (bool has_room = true; has_room && items.is_cell(); items = items.tail()) {
      const size_t gap = tank.items.empty() ? 0 : tank.separator.size();
      has_room = budget_ >= bytes_per_tank;
      tank.items.push_back(read(items.head(), depth + 1));
      tank.flat_size += gap + tank.items.back().flat_size;
    }
    return tank;
  }

 private:
  static Tank leaf(const std::string& text) { return {.opener = text, .flat_size = text.size()}; }

  std::string take(Noun cord) {
    std::string text(AtomView(cord).bytes());
    budget_ -= std::ssize(text);
    return text;
  }

  std::string read_tape(Noun tape) {
    std::string text;
    for (; tape.is_cell() && budget_ >= 0; tape = tape.tail(), --budget_) {
      const Noun byte = tape.head();
      text += byte.is_direct() && byte.value() < 256 ? static_cast<char>(byte.value()) : '?';
    }
    return tape.is_cell() ? text + "..." : text;
  }

  ptrdiff_t budget_ = max_bytes;
};

void append_flat(const Tank& tank, std::string& line) {
  line += tank.opener;
  line += tank.flat_opener;
  for (const Tank& item : tank.items) {
    if (&item != tank.items.data()) line += tank.separator;
    append_flat(item, line);
  }
  line += tank.closer;
}

// Writes from the last line to the first, since an opener may join the line that follows it.
class Writer {
 public:
  explicit Writer(size_t width) : width_(width) {}

  void write(const Tank& tank, size_t indent) {
    if (tank.kind == Tank::Kind::leaf || indent + tank.flat_size <= width_) {
      append_flat(tank, start_line(indent));
    } else if (tank.kind == Tank::Kind::rose) {
      write_rose(tank, indent);
    } else {
      write_palm(tank, indent);
    }
  }

  std::vector<std::string> finish() {
    std::ranges::reverse(lines_);
    return std::move(lines_);
  }

 private:
  void write_rose(const Tank& tank, size_t indent) {
    if (!tank.closer.empty()) start_line(indent) += tank.closer;
    const size_t inner = (indent + 2) % std::max<size_t>(2 * (width_ / 3), 1);
    for (size_t i = tank.items.size(); i-- > 0;) write(tank.items[i], inner);
    if (!tank.opener.empty()) write_opener(tank.opener, indent);
  }

  // The items form a staircase that descends to the left.
  void write_palm(const Tank& tank, size_t indent) {
    const size_t count = tank.items.size();
    for (size_t i = 0; i < count; ++i) write(tank.items[count - 1 - i], indent + 2 * i);
    if (count < 2) {
      start_line(indent + 2 * count) += tank.opener;
    } else {
      write_opener(tank.opener, indent);
    }
  }

  void write_opener(const std::string& opener, size_t indent) {
    const size_t room = indent + opener.size() + 1;
    if (!lines_.empty() && lines_.back().size() > room &&
        lines_.back().find_first_not_of(' ') >= room) {
      lines_.back().replace(indent, opener.size(), opener);
    } else {
      start_line(indent) += opener;
    }
  }

  // +wash crashes on a group that is indented past the width; here indentation stops growing.
  std::string& start_line(size_t indent) {
    return lines_.emplace_back(std::min(indent, 2 * width_), ' ');
  }

  size_t width_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> layout_tank(Noun tank, size_t width, size_t indent) {
  Writer writer(width);
  writer.write(Reader().read(tank, 0), indent);
  return writer.finish();
}

std::vector<std::string> layout_tang(Noun tang, size_t width) {
  Writer writer(width);
  Reader reader;
  for (; tang.is_cell(); tang = tang.tail()) writer.write(reader.read(tang.head(), 0), 0);
  return writer.finish();
}

}  // namespace fief
