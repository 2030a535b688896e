#include "serf/state.hpp"

#include <fmt/core.h>

#include <unordered_map>
#include <vector>

#include "common/equal.hpp"
#include "common/protocol.hpp"
#include "serf/jam_file.hpp"

namespace fief {
namespace {

constexpr uint32_t usual_run_length = 128;

// The memo cache is a long list that changes at both ends. A snapshot holds it as a list of runs,
// cut at places that depend only on the entries, so that most runs are already in the loom.
Noun to_runs(Heap& heap, Noun entries, Noun saved_runs) {
  std::unordered_map<uint32_t, Noun> saved;
  for (Noun rest = saved_runs; rest.is_cell(); rest = rest.tail()) {
    saved.emplace(mug(rest.head()), rest.head());
  }
  std::vector<Noun> runs;
  Noun run;
  for (; entries.is_cell(); entries = entries.tail()) {
    run = heap.cell(entries.head(), run);
    if (mug(entries.head()) % usual_run_length != 0 && entries.tail().is_cell()) continue;
    const auto found = saved.find(mug(run));
    runs.push_back(found != saved.end() && equal(found->second, run) ? found->second : run);
    run = {};
  }
  const Noun list = heap.list(runs);
  return equal(list, saved_runs) ? saved_runs : list;
}

Noun from_runs(Heap& heap, Noun runs) {
  const std::vector<Noun> items = *to_items(runs);
  Noun entries;
  for (size_t i = items.size(); i-- > 0;) {
    for (Noun run = items[i]; run.is_cell(); run = run.tail()) {
      entries = heap.cell(run.head(), entries);
    }
  }
  return entries;
}

}  // namespace

State::State(Engine& engine, Loom& loom, std::filesystem::path directory, uint64_t rock_event)
    : engine_(engine),
      loom_(loom),
      directory_(std::move(directory)),
      kernel_(engine),
      saved_memos_(engine.heap) {
  if (rock_event != 0) {
    const std::filesystem::path path = rock_path(directory_, rock_event);
    try {
      load_rock(loom_.load_jam(path));
    } catch (const Error& error) {
      throw Error(fmt::format("cannot load {}: {}", path.string(), error.what()));
    }
    event_ = rock_event;
  } else if (const std::optional<Snapshot> snapshot = loom_.load()) {
    load(*snapshot);
  }
  spilled_event_ = event_;
}

void State::advance(Noun core, uint64_t event_count) {
  kernel_.replace(core);
  event_ += event_count;
  engine_.machine.commit();
}

Snapshot State::snapshot() {
  saved_memos_ = to_runs(engine_.heap, engine_.machine.save_memos(), *saved_memos_);
  return {event_, mug(), {kernel_.core(), engine_.registry.save(), *saved_memos_}};
}

void State::spill() {
  if (spilled_event_ != event_) loom_.spill(engine_.heap, snapshot());
  spilled_event_ = event_;
}

void State::save() {
  if (kernel_.exists()) loom_.save(engine_.heap, snapshot());
  spilled_event_ = event_;
}

void State::load(const Snapshot& snapshot) {
  const auto [core, registrations, memos] = snapshot.roots;
  try {
    engine_.registry.load(registrations);
  } catch (const Error& error) {
    throw UnusableLoom(error.what());
  }
  kernel_.replace(core);
  event_ = snapshot.event;
  saved_memos_ = memos;
  engine_.machine.load_memos(from_runs(engine_.heap, memos));
}

void State::write_rock() const try {
  const std::filesystem::path path = rock_path(directory_, event_);
  create_directories_durably(path.parent_path());
  // A serf that was killed may have left most of a rock.
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path())) {
    if (entry.path().filename().string().ends_with(".jam.new")) remove_tree(entry.path());
  }
  const Noun cold_state = engine_.registry.to_cold_state();
  write_jam_file(path, engine_.heap.tuple("arvo", kernel_.core(), "hashboard", cold_state),
                 loom_.folder());
} catch (const FileError& error) {
  throw SaveRefused(error);
}

void State::load_rock(Noun rock) {
  Noun tag;
  Noun core;
  Noun second_tag;
  Noun cold_state;
  if (!unpack(rock, tag, core, second_tag, cold_state) || !tag.is("arvo"_tas) || core.is_atom() ||
      second_tag.is_cell() || AtomView(second_tag).bytes() != "hashboard") {
    throw Error("it is not a rock");
  }
  engine_.registry.load_cold_state(cold_state);
  kernel_.replace(core);
}

}  // namespace fief
