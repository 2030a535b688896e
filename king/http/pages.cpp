#include "king/http/pages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/shares.hpp"
#include "king/http/nouns.hpp"
#include "king/knot.hpp"

namespace fief::http {
namespace {

constexpr size_t max_cache_bytes = size_t{64} << 20;

size_t size_of(const Page& page) {
  return page.response.body.bytes.size() + 2 * page.response.head_text.size() + sizeof(Page);
}

// Eyre cuts a range out of an atom, and so loses the zeros at its end. Its header has the truth.
void restore_zeros(ResponseHead& head, std::string& body) {
  const std::string text(find_header(head.headers, "content-range").value_or(""));
  unsigned long first = 0, last = 0, total = 0;
  if (std::sscanf(text.c_str(), "bytes %9lu-%9lu/%9lu", &first, &last, &total) != 3) return;
  if (first > last || last - first < body.size()) return;
  body.resize(last - first + 1);
  if (body.size() == total) head.status = 200;
}

// Takes the ship, desk or case from the front of `rest`. An `=` needs no slash beside it.
std::string take_beak_part(std::string_view& rest) {
  if (rest.starts_with('/')) rest.remove_prefix(1);
  const std::string_view part =
      rest.substr(0, rest.starts_with('=') ? 1 : rest.find_first_of("/="));
  rest.remove_prefix(part.size());
  return std::string(part);
}

}  // namespace

std::optional<Page> Page::from_answer(Noun answer) {
  if (answer.is_atom()) return std::nullopt;
  Noun cask = answer.tail();
  if (cask.is_cell() && cask.head().is("omen"_tas)) cask = slot(cask, 7).value_or(Noun());
  Noun mark, needs_login, kind, head_noun, data;
  if (!unpack(cask, mark, needs_login, kind, head_noun, data) || !kind.is("payload"_tas)) {
    throw Error("the kernel gave a malformed page");
  }
  ResponseHead head = to_head(head_noun);
  std::string body = to_body(data);
  restore_zeros(head, body);
  Response response(head, Body(std::move(body)));
  return Page{!needs_login.is(Noun::loobean(false)), std::move(head), std::move(response)};
}

std::optional<Response> Page::part_for(const Request& request) const {
  const auto range = requested_range(request);
  if (!range || head.status != 200 || find_header(request.headers, "if-range")) return std::nullopt;
  const uint64_t size = response.body.bytes.size();
  const uint64_t first = range->first ? *range->first : size - std::min(size, *range->last);
  if (first >= size)
    return Response({416, {{"content-range", fmt::format("bytes */{}", size)}}}, {});
  const uint64_t last = std::min(size - 1, range->first ? range->last.value_or(size) : size);
  ResponseHead part_head{206, head.headers};
  part_head.headers.push_back({"content-range", fmt::format("bytes {}-{}/{}", first, last, size)});
  Body part = response.body;
  part.bytes = part.bytes.substr(first, last - first + 1);
  return Response(part_head, std::move(part));
}

void PageCache::announce(std::vector<std::string> path) {
  if (path.size() != 3 || path[0] != "cache") return;
  Entry& entry = entries_[path[2]];
  empty(entry);
  entry.path = std::move(path);
}

PageCache::Entry* PageCache::find(std::string_view url) {
  const auto found = entries_.empty() ? entries_.end() : entries_.find(text_knot(url));
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  if (entry.page) filled_.splice(filled_.end(), filled_, entry.place);
  return &entry;
}

void PageCache::fill(const std::vector<std::string>& path, const std::optional<Page>& page) {
  const auto found = entries_.find(path[2]);
  if (found == entries_.end() || found->second.path != path) return;
  Entry& entry = found->second;
  empty(entry);
  if (!page) return static_cast<void>(entries_.erase(found));
  if (size_of(*page) > fit_to_memory(max_cache_bytes)) return;
  entry.page = page;
  entry.place = filled_.insert(filled_.end(), &entry);
  bytes_ += size_of(*page);
  while (bytes_ > fit_to_memory(max_cache_bytes)) empty(*filled_.front());
}

void PageCache::empty(Entry& entry) {
  if (!entry.page) return;
  bytes_ -= size_of(*entry.page);
  filled_.erase(entry.place);
  entry.page.reset();
}

std::optional<Noun> namespace_query(Heap& heap, const Request& request, const std::string& ship) {
  std::string_view rest = std::string_view(request.url).substr(0, request.url.find('?'));
  rest.remove_prefix(std::string_view("/_~_").size());
  std::string owner = take_beak_part(rest);
  std::string desk = take_beak_part(rest);
  const std::string when = take_beak_part(rest);
  if (owner == "=") owner = ship;
  if (desk == "=") desk = "base";

  const ByteRange range = requested_range(request).value_or(ByteRange{0, std::nullopt});
  const auto knot = [](std::optional<uint64_t> bound) { return bound ? format_ud(*bound) : ""; };
  std::vector<std::string> path{
      "ex", owner, desk, when, "range", knot(range.first), knot(range.last)};
  if (!rest.starts_with('/')) return std::nullopt;
  while (!rest.empty()) {
    rest.remove_prefix(1);
    path.emplace_back(rest.substr(0, rest.find('/')));
    rest.remove_prefix(path.back().size());
  }
  const auto spur = std::span(path).subspan(4);
  if (!is_knot(owner) || !is_knot(desk) || !std::ranges::all_of(spur, is_knot)) return std::nullopt;
  if (when != "=")
    return is_knot(when) ? heap.tuple(0, path_noun(heap, path)) : std::optional<Noun>();
  if (owner != ship) return std::nullopt;
  return heap.tuple(1, "once", "ex", desk, path_noun(heap, spur));
}

}  // namespace fief::http
