#include "serf/jets/report.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "common/aura.hpp"

namespace fief {
namespace {

constexpr size_t max_hot_rows = 10;
constexpr size_t max_label_size = 200;

std::string label_of(const Registration* core) {
  if (core == nullptr) return "(no label)";
  std::string label = core->name.substr(0, max_label_size);
  for (core = core->parent; core != nullptr; core = core->parent) {
    if (label.size() > max_label_size) return ".../" + label;
    label.insert(0, core->name.substr(0, max_label_size) + '/');
  }
  return label;
}

std::string reason_for(Heap& heap, const CoreStatus& status) {
  switch (status.verdict.kind) {
    case Verdict::Kind::known:
      return "known identity";
    case Verdict::Kind::probed:
      return "passed its probes";
    case Verdict::Kind::vouched:
      return "too costly to probe in full; its ancestors passed";
    case Verdict::Kind::disagrees:
      return "its Nock disagrees with the jet on " +
             brief_text(probes_of(heap, *status.core->claimed).at(status.verdict.probe));
    case Verdict::Kind::unfinished:
      return "its Nock did not finish most of the probes";
    case Verdict::Kind::unvouched:
      return "too costly to probe in full; its ancestors did not pass";
    case Verdict::Kind::no_room:
      return "a probe ran out of memory";
    default:
      return status.is_known ? "known identity, so it will bind" : "will be probed when called";
  }
}

std::string why_unjetted(const CoreStatus& status) {
  if (status.core == nullptr) return "no %fast hint names this code";
  const Jet* jet = status.core->claimed;
  if (jet == nullptr) return "no jet has this label";
  if (!status.verdict.is_bound()) return "its jet was refused";
  return jet->run != nullptr ? "its jet declined the input" : "its jet runs the Nock";
}

class Report {
 public:
  using Rows = std::vector<std::pair<std::string, std::string>>;

  void add(const std::string& heading, const Rows& rows) {
    if (!lines.empty()) lines.emplace_back();
    lines.push_back(heading + (rows.empty() ? ": none" : ":"));
    size_t width = 0;
    for (const auto& [left, right] : rows) width = std::max(width, left.size());
    for (const auto& [left, right] : rows) {
      lines.push_back("  " + left + std::string(width + 2 - left.size(), ' ') + right);
    }
  }

  std::vector<std::string> lines;
};

// A ship holds several builds of its library, so cores that would read the same share a row.
Report::Rows claim_rows(Heap& heap, std::span<const CoreStatus> cores, bool (*is_wanted)(Verdict)) {
  std::map<std::pair<std::string, std::string>, size_t> counts;
  for (const CoreStatus& status : cores) {
    if (status.core == nullptr || status.core->claimed == nullptr) continue;
    if (is_wanted(status.verdict)) ++counts[{label_of(status.core), reason_for(heap, status)}];
  }
  Report::Rows rows;
  for (const auto& [row, count] : counts) {
    rows.push_back(row);
    if (count > 1) rows.back().second += " (" + std::to_string(count) + " cores)";
  }
  return rows;
}

Report::Rows hot_rows(std::span<const CoreStatus> cores) {
  std::map<std::pair<std::string, std::string>, uint64_t> sums;
  uint64_t total = 0;
  for (const CoreStatus& status : cores) {
    if (status.samples != 0) sums[{label_of(status.core), why_unjetted(status)}] += status.samples;
    total += status.samples;
  }
  std::multimap<uint64_t, std::pair<std::string, std::string>, std::greater<>> hottest;
  for (const auto& [row, samples] : sums) hottest.emplace(samples, row);
  Report::Rows rows;
  for (const auto& [samples, row] : hottest) {
    if (rows.size() == max_hot_rows || 100 * samples < total) break;
    const std::string share = std::to_string(100 * samples / total);
    rows.emplace_back(std::string(3 - share.size(), ' ') + share + "%  " + row.first, row.second);
  }
  return rows;
}

Report::Rows check_rows(const Checker& checker) {
  Report::Rows rows;
  for (const auto& [label, tally] : checker.tallies_by_label()) {
    rows.emplace_back(label, format_ud(tally.agreed) + " agreed, " + format_ud(tally.differed) +
                                 " differed, " + format_ud(tally.unfinished) +
                                 " too slow to check");
  }
  return rows;
}

}  // namespace

std::vector<std::string> report_lines(Heap& heap, std::span<const CoreStatus> cores,
                                      const Checker* checker) {
  Report report;
  report.add("Bound", claim_rows(heap, cores, [](Verdict it) { return it.is_bound(); }));
  report.add("Not called yet",
             claim_rows(heap, cores, [](Verdict it) { return !it.is_settled(); }));
  report.add("Refused",
             claim_rows(heap, cores, [](Verdict it) { return it.is_settled() && !it.is_bound(); }));
  if (checker != nullptr) report.add("Checked against their Nock", check_rows(*checker));
  report.add("Hot but unjetted, by share of recent time in Nock and by nearest label",
             hot_rows(cores));
  return std::move(report.lines);
}

}  // namespace fief
