// `king send`: the control socket from a shell.
#include <fmt/core.h>

#include "common/command.hpp"
#include "common/file.hpp"
#include "common/noun_text.hpp"
#include "king/client.hpp"
#include "king/drivers/terminal.hpp"

namespace fief {
namespace {

constexpr auto examples = R"(Examples:
  king send PIER '[%ovum %$ /store %put %greeting %hello]'
  king send PIER '[%peek 0 /store/greeting]'
  king send PIER '[%peel /who]'

The status is 1 if the request was refused, or if its event or thread failed.)";

int send_request(Arguments& arguments) {
  std::string pier;
  std::string request;
  arguments.pier(pier);
  arguments.required("NOUN", &request, "The request without its id, or - to read it from stdin");
  arguments.footer(examples);
  arguments.parse();

  Heap heap;
  const Noun noun = parse_noun(heap, request == "-" ? standard_input().read_to_end() : request);
  const Noun reply = ask_ship(heap, pier, noun);
  fmt::print("{}\n", untyped_text(reply));

  Noun tag, first, rest;
  if (!unpack(reply, tag, first, rest)) return 0;
  const bool has_bailed = tag.is("bail"_tas);
  if (!has_bailed && !(tag.is("avow"_tas) && first.is(Noun::loobean(false)))) return 0;
  std::fflush(stdout);  // The reply comes before its trace.
  Loop loop;
  make_terminal(loop, heap, {})->trace_all("king", has_bailed ? reply.tail() : heap.tuple(rest, 0));
  return 1;
}

const Command send{"send", "Send a request to a running ship, and print the reply", send_request};

}  // namespace
}  // namespace fief
