#include "king/http/message.hpp"

#include <algorithm>

#include "common/digits.hpp"

namespace fief::http {
namespace {

char lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter; }

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = lower_case(letter);
  return lower;
}

bool is_named(const Header& header, std::string_view lower) {
  return std::ranges::equal(header.name, lower, {}, [](char letter) { return lower_case(letter); });
}

std::optional<std::string_view> find_header(const Headers& headers, std::string_view lower) {
  for (const Header& header : headers) {
    if (is_named(header, lower)) return header.value;
  }
  return std::nullopt;
}

bool is_token(std::string_view text) {
  constexpr std::string_view separators = "\"(),/:;<=>?@[\\]{}";
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char byte) {
    return byte > ' ' && byte < 127 && separators.find(byte) == std::string_view::npos;
  });
}

bool is_sendable(const Header& header) {
  return is_token(header.name) && std::ranges::all_of(header.value, [](unsigned char byte) {
           return (byte >= ' ' && byte != 127) || byte == '\t';
         });
}

std::optional<ByteRange> requested_range(const Request& request) {
  constexpr std::string_view unit = "bytes=";
  const std::string_view text = find_header(request.headers, "range").value_or("");
  const size_t dash = text.find('-');
  if (!text.starts_with(unit) || dash == std::string_view::npos) return std::nullopt;
  const std::string_view first = text.substr(unit.size(), dash - unit.size());
  const std::string_view last = text.substr(dash + 1);
  const ByteRange range{parse_decimal(first), parse_decimal(last)};
  const bool is_read = (range.first || first.empty()) && (range.last || last.empty());
  const bool is_ordered = !range.last || range.first.value_or(0) <= *range.last;
  if (!is_read || !is_ordered || (!range.first && !range.last)) return std::nullopt;
  return range;
}

}  // namespace fief::http
