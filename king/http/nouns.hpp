// HTTP messages as the nouns of Eyre and Iris. Reading one of another shape throws Error.
#pragma once

#include <span>

#include "common/heap.hpp"
#include "king/http/message.hpp"

namespace fief::http {

// [method url headers (unit octs)]. Host is made the first header, where Eyre is used to it.
Noun request_noun(Heap& heap, const Request& request);
Request to_request(Noun request);

// [status headers]
Noun head_noun(Heap& heap, const ResponseHead& head);
ResponseHead to_head(Noun head);

// (unit octs), which is ~ if there are no bytes.
Noun body_noun(Heap& heap, std::string_view bytes);
std::string to_body(Noun body);

Noun path_noun(Heap& heap, std::span<const std::string> knots);
std::vector<std::string> to_cords(Noun list);
// Text as a knot: Hoon's (scot %t text).
std::string text_knot(std::string_view text);

// Whether a wire starts with this knot.
bool is_wire_of(Noun wire, std::string_view name);

}  // namespace fief::http
