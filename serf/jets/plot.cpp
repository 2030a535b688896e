// Lull's +plot, which lays out the fields of a packet.
#include "common/work_stack.hpp"
#include "serf/jets/blocks.hpp"

namespace fief::jets {
namespace {

// A plot is [plot plot], or [bloq list(field)]. Each part starts a whole number of its own blocks
// after the start of the part that holds it.
class Layout {
 public:
  explicit Layout(bool is_only_measured) : is_only_measured_(is_only_measured) {}

  // False if the plot is malformed, or vast.
  bool lay_out(Noun plot) {
    bloq_ = last_bloq(plot);
    work_.push({Step::plot, plot, bloq_, 0});
    while (!work_.empty()) {
      const Work work = work_.pop();
      if (++steps_ > max_steps || end_ >= endless || work.bloq > max_bloq || !take(work))
        return false;
    }
    return end_ < endless;
  }

  [[nodiscard]] Noun size(Heap& heap) const { return heap.tuple(bloq_, end_ >> bloq_); }

  Noun atom(Heap& heap) {
    if (placed_.empty()) return {};
    AtomBuilder result(heap, used_);
    // The first field is at the bottom.
    for (const Placed& field : std::span(&placed_.top() + 1 - placed_.size(), placed_.size())) {
      result.put(field.to, field.atom, field.bits, field.from);
    }
    return result.finish();
  }

 private:
  // Parts that are shared make a small plot vast, and only Nock can be interrupted.
  static constexpr uint64_t max_steps = 1 << 20;
  static constexpr uint64_t max_bloq = 32;

  enum class Step : uint8_t { plot, fields, align };
  struct Work {
    Step step;
    Noun noun;
    uint64_t bloq;
    uint64_t start;  // What `align` counts its blocks from.
  };
  struct Placed {
    Noun atom;
    uint64_t from;
    uint64_t bits;
    uint64_t to;
  };

  // A plot counts in the blocks of its last part.
  uint64_t last_bloq(Noun plot) {
    for (; plot.is_cell() && plot.head().is_cell(); ++steps_) plot = plot.tail();
    return plot.is_cell() ? Count(plot.head()).value : endless;
  }

  void push_aligned(Noun plot, uint64_t bloq) {
    work_.push({Step::align, {}, bloq, end_});
    work_.push({Step::plot, plot, last_bloq(plot), 0});
  }

  bool take(const Work& work) {
    const Bloq bloq(Noun::direct(work.bloq));
    const Noun noun = work.noun;
    if (work.step == Step::align) {
      end_ += (work.start - end_) & (bloq.bits(1) - 1);
    } else if (noun.is_atom()) {
      return noun.is_zero();
    } else if (work.step == Step::fields) {
      return take_fields(bloq, noun);
    } else if (noun.head().is_atom()) {
      return take_fields(bloq, noun.tail());
    } else {
      work_.push({Step::plot, noun.tail(), work.bloq, 0});
      push_aligned(noun.head(), work.bloq);
    }
    return true;
  }

  // Stops at a field that is a plot, [[%s ~] plot], and leaves the rest for after it.
  [[gnu::flatten]] bool take_fields(Bloq bloq, Noun list) {
    for (; list.is_cell() && end_ < endless; list = list.tail(), ++steps_) {
      const Noun field = list.head();
      if (field.is_cell() && field.head().is_cell() && field.head().head().is("s"_tas)) {
        work_.push({Step::fields, list.tail(), bloq.value, 0});
        push_aligned(field.tail(), bloq.value);
        return field.head().tail().is_zero();
      }
      if (!take_field(bloq, field)) return false;
    }
    return list.is_zero();
  }

  // An atom, [size atom], or [[?(%c %m) ~] [from size] atom]. An atom alone, and a slice tagged %m,
  // take only the blocks that they need.
  bool take_field(Bloq bloq, Noun field) {
    if (field.is_atom()) return place(field, 0, bloq.bits(bloq.blocks_in(field)));
    const Noun tag = field.head();
    if (tag.is_atom()) return place(field.tail(), 0, bloq.bits(Count(tag).value));
    if (!tag.tail().is_zero()) return false;
    Noun range;
    Noun atom;
    if (!unpack(field.tail(), range, atom) || !is_two_atoms(range) || atom.is_cell()) return false;
    const uint64_t from = bloq.bits(Count(range.head()).value);
    const uint64_t bits = bloq.bits(Count(range.tail()).value);
    if (tag.head().is("c"_tas)) return place(atom, from, bits);
    const uint64_t used = bits_used(atom, from, bits);
    return tag.head().is("m"_tas) && place(atom, from, used + (-used & (bloq.bits(1) - 1)));
  }

  // The length of a slice, less its leading zeros.
  static uint64_t bits_used(Noun atom, uint64_t from, uint64_t bits) {
    const AtomView view(atom);
    bits = std::min(bits, view.bit_count() - std::min(from, view.bit_count()));
    while (bits > 0) {
      const uint64_t taken = std::min<uint64_t>(bits, 63);
      bits -= taken;
      const uint64_t top = low_bits(word_at(view.limbs(), from + bits), taken);
      if (top != 0) return bits + std::bit_width(top);
    }
    return 0;
  }

  bool place(Noun atom, uint64_t from, uint64_t bits) {
    if (atom.is_cell()) return false;
    if (const uint64_t used = is_only_measured_ ? 0 : bits_used(atom, from, bits); used != 0) {
      placed_.push({atom, from, used, end_});
      used_ = end_ + used;
    }
    end_ += bits;
    return true;
  }

  bool is_only_measured_;
  WorkStack<Work> work_;
  WorkStack<Placed> placed_;
  uint64_t steps_ = 0;
  uint64_t bloq_ = 0;
  uint64_t end_ = 0;   // In bits.
  uint64_t used_ = 0;  // The same, less leading zeros.
};

}  // namespace

void add_plot(JetList& jets) {
  constexpr std::string_view plots =
      "[3 0] [3 'ab' [3 'c'] [[%c 0] [1 4] 'def'] [[%m 0] [1 9] 'ghi'] 7 0] "
      "[[0 [3 5] 0] [3 [[%s 0] [0 1 0] 2 9 0] 1 0] 5 2 0]";
  jets.add("one/two/tri/qua/pen/hex/lull/plot/fax", one_argument, plots,
           [](Heap& heap, Any plot) -> JetResult {
             Layout layout(false);
             if (!layout.lay_out(plot)) return JetResult::decline();
             const Noun atom = layout.atom(heap);
             return heap.cell(atom, layout.size(heap));
           });
  jets.add("one/two/tri/qua/pen/hex/lull/plot/met", one_argument, plots,
           [](Heap& heap, Any plot) -> JetResult {
             Layout layout(true);
             return layout.lay_out(plot) ? layout.size(heap) : JetResult::decline();
           });
}

}  // namespace fief::jets
