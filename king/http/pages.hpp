// Responses that are read from the ship's namespace, and so cost no event.
#pragma once

#include <list>
#include <unordered_map>

#include "common/heap.hpp"
#include "king/http/transport/server.hpp"

namespace fief::http {

struct Page {
  // From the answer to a peek. Nothing if there was no page; throws Error for a malformed one.
  static std::optional<Page> from_answer(Noun answer);

  // The part that a request asks for. Nothing if it is to get the whole.
  [[nodiscard]] std::optional<Response> part_for(const Request& request) const;

  bool needs_login;  // The ship reads it out to anyone, so this is the only check.
  ResponseHead head;
  Response response;
};

// The pages that Eyre has announced. Each is read when first asked for, and kept while it fits.
class PageCache {
 public:
  struct Entry {
    std::vector<std::string> path;  // /cache/version/url
    std::optional<Page> page = {};
    std::list<Entry*>::iterator place = {};
  };

  // Replaces the URL's earlier version.
  void announce(std::vector<std::string> path);
  Entry* find(std::string_view url);
  // Takes what a read of `path` gave. Without a page, the URL is Eyre's to answer again.
  void fill(const std::vector<std::string>& path, const std::optional<Page>& page);

 private:
  void empty(Entry& entry);

  std::unordered_map<std::string, Entry> entries_;  // By the URL as a knot.
  std::list<Entry*> filled_;                        // The least recently used is first.
  size_t bytes_ = 0;
};

// The peek that answers a request for /_~_/ship/desk/case/view/path. Nothing if that is malformed.
std::optional<Noun> namespace_query(Heap& heap, const Request& request, const std::string& ship);

}  // namespace fief::http
