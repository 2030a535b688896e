#include "king/http/nouns.hpp"

#include <fmt/core.h>

#include "common/error.hpp"
#include "common/printable.hpp"
#include "common/shares.hpp"
#include "king/sizes.hpp"

namespace fief::http {
namespace {

[[noreturn]] void reject(std::string_view what) {
  throw Error(fmt::format("the kernel gave a malformed {}", what));
}

std::string to_cord(Noun cord) {
  if (cord.is_cell()) reject("text");
  return std::string(AtomView(cord).bytes());
}

Noun headers_noun(Heap& heap, const Headers& headers) {
  Noun list;
  const Header* host = nullptr;
  for (const Header& header : headers) {
    if (host == nullptr && header.name == "host") host = &header;
  }
  for (size_t i = headers.size(); i-- > 0;) {
    if (&headers[i] != host) list = heap.cell(heap.tuple(headers[i].name, headers[i].value), list);
  }
  return host != nullptr ? heap.cell(heap.tuple(host->name, host->value), list) : list;
}

Headers to_headers(Noun list) {
  Headers headers;
  for (; list.is_cell(); list = list.tail()) {
    if (list.head().is_atom()) reject("header");
    headers.push_back({to_cord(list.head().head()), to_cord(list.head().tail())});
  }
  return headers;
}

}  // namespace

Noun request_noun(Heap& heap, const Request& request) {
  return heap.tuple(request.method, request.url, headers_noun(heap, request.headers),
                    body_noun(heap, request.body));
}

Request to_request(Noun request) {
  Noun method, url, headers, body;
  if (!unpack(request, method, url, headers, body)) reject("request");
  return {to_cord(method), to_cord(url), to_headers(headers), to_body(body)};
}

Noun head_noun(Heap& heap, const ResponseHead& head) {
  return heap.tuple(head.status, headers_noun(heap, head.headers));
}

ResponseHead to_head(Noun head) {
  Noun status, headers;
  if (!unpack(head, status, headers) || to_u64(status).value_or(1000) > 999) reject("status");
  return {static_cast<unsigned>(status.value()), to_headers(headers)};
}

Noun body_noun(Heap& heap, std::string_view bytes) {
  return bytes.empty() ? Noun() : heap.tuple(0, bytes.size(), bytes);
}

std::string to_body(Noun body) {
  if (body.is_atom()) return {};
  Noun count, data;
  // The count can claim any number of zeros.
  if (!unpack(body.tail(), count, data) || to_u64(count).value_or(UINT64_MAX) > max_reply_bytes()) {
    reject("body, or one over " + format_bytes(max_reply_bytes()));
  }
  std::string bytes = to_cord(data);
  bytes.resize(count.value());
  return bytes;
}

Noun path_noun(Heap& heap, std::span<const std::string> knots) {
  Noun path;
  for (size_t i = knots.size(); i-- > 0;) path = heap.tuple(knots[i], path);
  return path;
}

std::vector<std::string> to_cords(Noun list) {
  std::vector<std::string> cords;
  for (; list.is_cell(); list = list.tail()) cords.push_back(to_cord(list.head()));
  return cords;
}

std::string text_knot(std::string_view text) {
  std::string knot = "~~";
  while (!text.empty()) {
    const auto taken = take_character(text);
    const uint32_t point = taken.value_or(replacement_character);
    if ((point >= 'a' && point <= 'z') || (point >= '0' && point <= '9') || point == '-') {
      knot += static_cast<char>(point);
    } else if (point == ' ') {
      knot += '.';
    } else if (point == '.' || point == '~') {
      knot += {'~', static_cast<char>(point)};
    } else {
      knot += fmt::format("~{:x}.", point);
    }
    if (!taken) break;
  }
  return knot;
}

bool is_wire_of(Noun wire, std::string_view name) {
  return wire.is_cell() && wire.head().is_atom() && AtomView(wire.head()).bytes() == name;
}

}  // namespace fief::http
