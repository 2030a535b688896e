#include "serf/jets/registry.hpp"

#include <algorithm>
#include <cctype>
#include <deque>
#include <unordered_map>

#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/mug.hpp"
#include "serf/jets/binder.hpp"
#include "serf/jets/checker.hpp"
#include "serf/jets/clue.hpp"
#include "serf/jets/cold_state.hpp"
#include "serf/jets/evident.hpp"
#include "serf/jets/heat.hpp"
#include "serf/jets/report.hpp"

namespace fief {
namespace {

// Format 1 has no samples.
constexpr uint64_t save_format = 2;
// For the search that one hint sets off. The Hoon compiler's layer takes under a tenth of it.
constexpr uint64_t max_search_steps = 2'000'000;
constexpr size_t max_adopted = 1'000'000;
constexpr size_t max_label_size = 128;

bool is_kelvin(std::string_view name) {
  return name.size() == 4 && name.starts_with("k1") && std::isdigit(name[2] & 0xff) != 0 &&
         std::isdigit(name[3] & 0xff) != 0;
}

// Jets are named from below any Hoon kelvin. The root `a50` has the first two layers in one.
const Jet* claimed_jet(const Registration& registration) {
  std::string label;
  const Registration* at = &registration;
  for (; at->parent != nullptr; at = at->parent) {
    if (label.size() > max_label_size || at->name.find('/') != std::string::npos) return nullptr;
    label.insert(0, at == &registration ? at->name : at->name + '/');
  }
  if (is_kelvin(at->name)) {
    const Jet* jet = find_jet(label);
    return jet != nullptr && std::stoi(at->name.substr(1)) <= jet->oldest_kelvin ? jet : nullptr;
  }
  if (at->name != "a50" || registration.parent != at) return nullptr;
  const Jet* jet = find_jet("one/" + label);
  return jet != nullptr ? jet : find_jet("one/two/" + label);
}

}  // namespace

bool Registration::matches(Noun core) const {
  for (const Registration* at = this; core.is_cell() && equal(core.head(), at->battery);
       at = at->parent) {
    if (at->parent == nullptr) return equal(core.tail(), at->payload);
    core = slot(core, at->parent_axis).value_or(Noun{});
  }
  return false;
}

class Registry::Table final : private RootSet {
 public:
  Table(Heap& heap, const Registry& registry, Options options)
      : RootSet(heap), heap_(heap), binder_(heap, registry, options) {
    if (options.check_jets) {
      checker_.emplace(heap, [this](Noun core) { return binder_.function_for(core); });
    }
  }
  ~Table() override = default;

  [[nodiscard]] std::span<const Registration* const> with_battery(Noun battery) const {
    for (auto [at, end] = by_mug_.equal_range(mug(battery)); at != end; ++at) {
      if (equal(battery, at->second.front()->battery)) return at->second;
    }
    return {};
  }

  [[nodiscard]] const Registration* find(Noun core) const {
    if (core.is_atom()) return nullptr;
    for (const Registration* registration : with_battery(core.head())) {
      if (registration->matches(core)) return registration;
    }
    return nullptr;
  }

  [[nodiscard]] std::vector<const Registration*> all() const {
    std::vector<const Registration*> all;
    all.reserve(entries_.size());
    for (const Entry& entry : entries_) all.push_back(&entry.registration);
    return all;
  }

  const Registration* declare(Noun core, Noun clue_noun) {
    if (core.is_atom()) return nullptr;
    if (const Registration* known = find(core)) return known;
    const std::optional<Clue> clue = parse_clue(clue_noun);
    if (!clue) return nullptr;
    if (clue->parent_axis == 0) return add_family(core.head(), *clue, nullptr, core.tail());
    const Registration* parent = find(slot(core, clue->parent_axis).value_or(Noun{}));
    return parent != nullptr ? add_family(core.head(), *clue, parent, {}) : nullptr;
  }

  // Code that was compiled to wait for the verdict is told, so that it can call the jet directly.
  const Jet* bind(const Registration& registration, Noun example) {
    const bool was_waiting = binder_.awaits_core(registration);
    const Jet* jet = binder_.bind(registration, example);
    if (was_waiting && listener_ && !binder_.awaits_core(registration)) listener_(registration);
    return jet;
  }

  Binder& binder() { return binder_; }
  Checker* checker() { return checker_ ? &*checker_ : nullptr; }
  Heat& heat() { return heat_; }

  Noun report() {
    std::vector<CoreStatus> cores = {{nullptr, {}, false, heat_.samples(nullptr)}};
    for (const Registration* core : all()) {
      const Verdict verdict = binder_.verdict(*core);
      const bool is_waiting = core->claimed != nullptr && !verdict.is_settled();
      cores.push_back({core, verdict, is_waiting && binder_.is_known(*core), heat_.samples(core)});
    }
    std::vector<Noun> lines;
    for (const std::string& line : report_lines(heap_, cores, checker())) {
      lines.push_back(heap_.cord(line));
    }
    return heap_.list(lines);
  }

  void commit() { committed_ = entries_.size(); }
  void rollback() { truncate(committed_); }
  void watch(std::function<void(const Registration&)> listener) { listener_ = std::move(listener); }

  [[nodiscard]] Noun save() const {
    return heap_.tuple(save_format, records(), heat_.save(heap_), binder_.save());
  }

  void load(Noun saved) {
    Noun format;
    Noun list;
    Noun samples;
    Noun verdicts;
    if (!unpack(saved, format, list, verdicts) ||
        !(format.is(Noun::direct(1)) ||
          (format.is(Noun::direct(save_format)) && unpack(verdicts, samples, verdicts)))) {
      throw Error("the saved jet registrations are in an unknown format");
    }
    std::vector<Noun> suffixes;
    for (; list.is_cell(); list = list.tail()) suffixes.push_back(list);
    truncate(0);
    for (size_t i = suffixes.size(); i-- > 0;) append(suffixes[i]);
    binder_.load(verdicts);
    heat_.load(samples);
    commit();
  }

  [[nodiscard]] Noun to_cold_state() const { return write_cold_state(heap_, all()); }

  void load_cold_state(Noun cold_state) {
    const std::vector<ColdLocation> locations = read_cold_state(heap_, cold_state);
    truncate(0);
    std::vector<std::vector<const Registration*>> placed(locations.size());
    for (size_t i = 0; i < locations.size(); ++i) {
      const ColdLocation& location = locations[i];
      for (const Noun battery : location.batteries) {
        if (location.clue.parent_axis == 0) {
          placed[i].push_back(add_family(battery, location.clue, nullptr, location.payload));
        } else {
          adopt(battery, location.clue, placed[location.parent], placed[i]);
        }
      }
    }
    commit();
  }

 private:
  struct Entry {
    Registration registration;
    // The saved form of this entry and all older ones. Successive snapshots share it.
    Noun records;
  };

  [[nodiscard]] Noun records() const { return entries_.empty() ? Noun{} : entries_.back().records; }

  // Adds a registration and its evident descendants, unless it is there already.
  const Registration* add_family(Noun battery, const Clue& clue, const Registration* parent,
                                 Noun payload) {
    size_t next = entries_.size();
    const Registration* added = add(battery, clue, parent, payload);
    const AddChild add_child = [this](Noun child, const Clue& its, const Registration& above) {
      return add(child, its, &above, {});
    };
    for (uint64_t steps = max_search_steps; next < entries_.size(); ++next) {
      find_evident_children(heap_, entries_[next].registration, steps, add_child);
    }
    return added;
  }

  // The cold state does not say which of `parents` a battery belongs under. It goes under those
  // that evidently declare it, or else under all of them.
  void adopt(Noun battery, const Clue& clue, const std::vector<const Registration*>& parents,
             std::vector<const Registration*>& children) {
    const size_t count = children.size();
    for (const Registration* known : with_battery(battery)) {
      if (known->parent_axis == clue.parent_axis &&
          std::ranges::find(parents, known->parent) != parents.end()) {
        children.push_back(known);
      }
    }
    if (children.size() > count) return;
    for (const Registration* parent : parents) {
      if (entries_.size() > max_adopted) throw Error("the cold state names too many cores");
      children.push_back(add_family(battery, clue, parent, {}));
    }
  }

  const Registration* add(Noun battery, const Clue& clue, const Registration* parent,
                          Noun payload) {
    for (const Registration* known : with_battery(battery)) {
      if (known->parent == parent && known->parent_axis == clue.parent_axis &&
          equal(known->payload, payload)) {
        return known;
      }
    }
    const Noun above = parent != nullptr ? Noun::direct(parent->index) : payload;
    const Noun record = heap_.tuple(battery, clue.name, clue.hooks, clue.parent_axis, above);
    return append(heap_.cell(record, records()));
  }

  // Adds the head of a list of records. Each is [battery name hooks 0 payload] for a root, or
  // [battery name hooks axis index-of-parent].
  const Registration* append(Noun list) {
    Registration made;
    Noun name;
    Noun axis;
    Noun above;
    if (!unpack(list.head(), made.battery, name, made.hooks, axis, above) || name.is_cell() ||
        !axis.is_direct() ||
        !(axis.is_zero() || (above.is_direct() && above.value() < entries_.size()))) {
      throw Error("a saved jet registration is malformed");
    }
    if (axis.is_zero()) {
      made.payload = above;
    } else {
      made.parent = &entries_[above.value()].registration;
    }
    made.parent_axis = axis.value();
    made.name = AtomView(name).bytes();
    made.index = entries_.size();
    made.claimed = claimed_jet(made);

    const Registration& added = entries_.emplace_back(Entry{std::move(made), list}).registration;
    peers_of(added.battery)->second.push_back(&added);
    binder_.resize(entries_.size());
    if (listener_) listener_(added);
    return &added;
  }

  void truncate(size_t count) {
    while (entries_.size() > count) {
      const Registration& last = entries_.back().registration;
      if (listener_) listener_(last);
      const auto peers = peers_of(last.battery);
      peers->second.pop_back();
      if (peers->second.empty()) by_mug_.erase(peers);
      heat_.forget(last);
      entries_.pop_back();
    }
    binder_.resize(entries_.size());
    committed_ = std::min(committed_, count);
    traced_ = std::min(traced_, count);
  }

  using ByMug = std::unordered_multimap<uint32_t, std::vector<const Registration*>>;

  // The registrations of a battery. If there are none, the caller must add one.
  ByMug::iterator peers_of(Noun battery) {
    for (auto [at, end] = by_mug_.equal_range(mug(battery)); at != end; ++at) {
      if (equal(battery, at->second.front()->battery)) return at;
    }
    return by_mug_.insert({mug(battery), {}});
  }

  void trace(Collector& collector) override {
    for (size_t i = collector.is_minor() ? traced_ : 0; i < entries_.size(); ++i) {
      Entry& entry = entries_[i];
      collector.visit(entry.registration.battery);
      collector.visit(entry.registration.payload);
      collector.visit(entry.registration.hooks);
      collector.visit(entry.records);
    }
    traced_ = entries_.size();
  }

  Heap& heap_;
  Binder binder_;
  std::optional<Checker> checker_;
  Heat heat_;
  std::deque<Entry> entries_;
  ByMug by_mug_;
  size_t committed_ = 0;
  size_t traced_ = 0;
  std::function<void(const Registration&)> listener_;
};

Registry::Registry(Heap& heap, Options options)
    : table_(std::make_unique<Table>(heap, *this, options)) {}
Registry::~Registry() = default;

const Registration* Registry::declare(Noun core, Noun clue) { return table_->declare(core, clue); }

std::span<const Registration* const> Registry::with_battery(Noun battery) const {
  return table_->with_battery(battery);
}

const Registration* Registry::find(Noun core) const { return table_->find(core); }
std::vector<const Registration*> Registry::all() const { return table_->all(); }

const Jet* Registry::bind(const Registration& registration, Noun example) {
  return table_->bind(registration, example);
}

bool Registry::awaits_core(const Registration& registration) {
  return table_->binder().awaits_core(registration);
}

bool Registry::is_checking() const { return table_->checker() != nullptr; }

Noun Registry::check(const Jet& jet, Noun core, JetResult result) {
  return table_->checker()->check(jet, core, result);
}

void Registry::count_sample(const Registration* nearest) { table_->heat().count(nearest); }
Noun Registry::report() { return table_->report(); }

void Registry::commit() { table_->commit(); }
void Registry::rollback() { table_->rollback(); }

void Registry::watch(std::function<void(const Registration&)> listener) {
  table_->watch(std::move(listener));
}

Noun Registry::save() const { return table_->save(); }
void Registry::load(Noun saved) { table_->load(saved); }
Noun Registry::to_cold_state() const { return table_->to_cold_state(); }
void Registry::load_cold_state(Noun cold_state) { table_->load_cold_state(cold_state); }

}  // namespace fief
