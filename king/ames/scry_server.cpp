#include "king/ames/scry_server.hpp"

#include "common/aura.hpp"
#include "common/shares.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t page_fragments = 4096;
constexpr size_t max_fragment_bytes = 64 + 4 + 1024;  // A signature, a count and the data.
constexpr size_t max_cache_bytes = size_t{64} << 20;
constexpr size_t page_overhead_bytes = 1024;
constexpr size_t max_reads = 4;
constexpr size_t max_requests_each = 64;
constexpr auto read_time_limit = 20s;
// What a path holds never changes, but the ship may stop publishing it.
constexpr auto cache_lifetime = 1min;

// Requires a leading slash.
Noun path_noun(Heap& heap, std::string_view text) {
  Noun path;
  while (!text.empty()) {
    const size_t slash = text.rfind('/');
    path = heap.tuple(text.substr(slash + 1), path);
    text = text.substr(0, slash);
  }
  return path;
}

}  // namespace

ScryServer::ScryServer(const Surroundings& around, Ship& ship, Router& router)
    : heap_(around.heap), ship_(ship), router_(router), expiry_(around.loop, [this] {
        while (!ages_.empty()) drop_oldest();
      }) {}

void ScryServer::hear(const Packet& request) {
  const auto wanted = ScryRequest::read(request);
  if (!wanted) return;
  const PageName name(wanted->path, wanted->fragment - (wanted->fragment - 1) % page_fragments);
  if (const auto page = pages_.find(name); page != pages_.end()) {
    return respond(request, page->second);
  }
  if (!waiting_.contains(name)) {
    if (waiting_.size() == max_reads) return;
    read_page(name);
  }
  std::vector<std::string>& requests = waiting_[name];
  if (requests.size() < max_requests_each) requests.emplace_back(request.bytes);
}

void ScryServer::read_page(const PageName& name) {
  const Noun path = heap_.tuple("fine", "hunk", format_ud(name.second), format_ud(page_fragments),
                                path_noun(heap_, name.first));
  const Noun anyone;
  ship_.peek_as(anyone, read_time_limit, ames_query(heap_, path), [this, name](Noun answer) {
    Page page;
    for (Noun rest = value_of(answer).value_or(Noun());
         rest.is_cell() && rest.head().is_atom() && page.size() < page_fragments;
         rest = rest.tail()) {
      page.emplace_back(AtomView(rest.head()).bytes().substr(0, max_fragment_bytes));
    }
    const auto waited = waiting_.extract(name);
    for (const std::string& request : waited.mapped()) respond(*Packet::read(request), page);
    // A path that has no answer yet may have one at the next request.
    if (!page.empty()) keep(name, std::move(page));
  });
}

void ScryServer::keep(const PageName& name, Page page) {
  if (ages_.empty()) expiry_.start(cache_lifetime);
  const size_t size = page_overhead_bytes + page.size() * max_fragment_bytes;
  pages_.emplace(name, std::move(page));
  ages_.emplace_back(name, size);
  byte_count_ += size;
  while (byte_count_ > fit_to_memory(max_cache_bytes)) drop_oldest();
}

void ScryServer::drop_oldest() {
  pages_.erase(ages_.front().first);
  byte_count_ -= ages_.front().second;
  ages_.pop_front();
}

// The response goes where the kernel knows the asker to be. A request's source could be forged.
void ScryServer::respond(const Packet& request, const Page& page) {
  const size_t index = (ScryRequest::read(request)->fragment - 1) % page_fragments;
  if (index < page.size()) router_.send(request.sender, request.response(page[index]));
}

}  // namespace fief
