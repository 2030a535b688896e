// Answers remote scries, which the kernel does not take as events. It reads the signed fragments of
// an answer from the kernel a page at a time, and serves requests from those.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "king/ames/router.hpp"

namespace fief {

class ScryServer {
 public:
  ScryServer(const Surroundings& around, Ship& ship, Router& router);

  void hear(const Packet& request);

 private:
  using PageName = std::pair<std::string, uint32_t>;  // The path, and its first fragment here.
  using Page = std::vector<std::string>;

  void read_page(const PageName& name);
  void keep(const PageName& name, Page page);
  void drop_oldest();
  void respond(const Packet& request, const Page& page);

  Heap& heap_;
  Ship& ship_;
  Router& router_;
  std::map<PageName, std::vector<std::string>> waiting_;  // Whole packets.
  std::map<PageName, Page> pages_;
  std::deque<std::pair<PageName, size_t>> ages_;  // Oldest first, with their sizes.
  size_t byte_count_ = 0;
  Timer expiry_;
};

}  // namespace fief
