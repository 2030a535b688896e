// `king nock` and `king eval`, which compute one value with no pier.
#include <fmt/core.h>
#include <unistd.h>

#include "common/command.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "common/newt.hpp"
#include "common/noun_text.hpp"
#include "common/pill.hpp"
#include "common/printable.hpp"
#include "common/tank.hpp"
#include "serf/kernel.hpp"
#include "serf/pill/desk_source.hpp"

namespace fief {
namespace {

struct EvalOptions {
  std::string ivory;  // If empty, the pill in the cache folder.
  bool jam = false;
  bool cue = false;
  bool newt = false;
  bool print_goof = false;
};

// The same gate as Vere's, so that the text has the same subject and the same positions.
constexpr std::string_view printing_gate = "|=(a=@t (sell (slap !>(+>.$) (rain /eval a))))";

void print(std::string_view bytes) {
  File::adopt(dup(STDOUT_FILENO), "standard output").write(bytes);
}

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text;
}

void print_slog(Noun slog) {
  if (slog.is_cell()) fmt::print(stderr, "{}", joined(layout_tank(slog.tail())));
}

void print_goof(std::string_view command, Noun goof) {
  if (goof.is_atom()) return;
  fmt::print(stderr, "{}{}: bail: %{}\n", joined(layout_tang(goof.tail())), command,
             printable(to_text(goof.head()).value_or("?")));
}

Noun cue_file(Heap& heap, const std::filesystem::path& path) {
  const std::optional<Noun> noun = try_cue(heap, read_file(path));
  if (!noun) throw Error(path.string() + " is not a jammed noun: it is damaged or cut short");
  return *noun;
}

// Hoon's parser does not take a last comment with no line end.
std::string clean_source(std::string_view text) {
  std::string source = with_plain_line_ends(text);
  if (source.find_first_not_of(" \t\n") == std::string::npos) throw Error("the input is empty");
  if (!source.ends_with('\n')) source += '\n';
  return source;
}

void print_jam(Noun value, const EvalOptions& options) {
  std::string out;
  if (options.newt) {
    append_frame(out, value);
  } else {
    for (const char byte : jam(value)) out += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    out += '\n';
  }
  print(out);
}

// Reads no further than the frame, because the sender may keep its end open.
Noun read_frame(Heap& heap) {
  FrameReader reader;
  const std::optional<std::string_view> frame = reader.wait_for_next(standard_input());
  if (!frame) throw Error("the input ends before a whole newt frame");
  return cue(heap, *frame);
}

void print_frame(const EvalOptions& options) {
  Heap heap;
  Noun noun = read_frame(heap);
  Noun request;
  Noun tag;
  Noun outcome;
  Noun goof;
  if (options.print_goof && unpack(noun, request, tag, outcome, goof) &&
      outcome.is(Noun::loobean(false))) {
    print_goof("eval", goof);
    noun = heap.tuple(request, tag, outcome);
  }
  print(untyped_text(noun) + '\n');
}

// `why` says what the pill is needed for, in case there is none.
int evaluate_hoon(const std::string& source, const EvalOptions& options, std::string_view why) {
  const std::string ivory = options.ivory.empty() ? default_ivory(why, "-J") : options.ivory;
  Engine engine({.on_slog = print_slog});
  Kernel kernel(engine);
  const Noun pill = cue_file(engine.heap, ivory);
  if (pill.is_atom() || !pill.head().is("ivory"_tas)) {
    throw Error(ivory + " is not an ivory pill");
  }
  NockResult result = kernel.boot(pill.tail());
  if (result.ok()) {
    kernel.replace(result.noun);
    engine.machine.commit();
    result = kernel.wish(options.jam ? source : printing_gate);
  }
  if (result.ok() && !options.jam) {
    result = engine.machine.slam(result.noun, engine.heap.cord(source));
  }
  if (!result.ok()) {
    print_goof("eval", kernel.goof(result));
    return EXIT_FAILURE;
  }
  if (options.jam) {
    print_jam(result.noun, options);
  } else {
    print(joined(layout_tank(result.noun)));
  }
  return EXIT_SUCCESS;
}

int run_nock(Arguments& arguments) {
  std::string jam_file;
  arguments.option("--jam", "FILE", &jam_file, "Read the noun from a jammed file");
  arguments.footer("Exits 1 if it crashes. Example: echo '[42 4 0 1]' | king nock");
  arguments.parse();

  Engine engine({.on_slog = print_slog});
  const Noun input = jam_file.empty() ? parse_noun(engine.heap, standard_input().read_to_end())
                                      : cue_file(engine.heap, jam_file);
  if (input.is_atom()) throw Error("expected [subject formula], but the input is an atom");
  const NockResult result = engine.machine.nock(input.head(), input.tail());
  if (!result.ok()) {
    print_goof("nock", Kernel(engine).goof(result));
    return EXIT_FAILURE;
  }
  print(decimal_text(result.noun) + '\n');
  return EXIT_SUCCESS;
}

int run_eval(Arguments& arguments) {
  EvalOptions options;
  arguments.option("-J,--ivory-pill", "IVORY", &options.ivory,
                   "The pill with the Hoon compiler (default: ~/.cache/fief/ivory-140.pill)");
  arguments.flag("-j,--jam", options.jam, "Print the value's jam; a literal needs no pill");
  arguments.flag("-n,--newt", options.newt, "The jam is in a newt frame");
  arguments.flag("-c,--cue", options.cue, "Read one frame and print its noun; needs no pill");
  arguments.flag("-k", options.print_goof, "With -c, print a failed thread's trace");
  arguments.ignore({}, {"--loom"}, "Memory grows as needed");
  arguments.footer("Exits 1 if it crashes. Example: echo '(add 2 2)' | king eval");
  arguments.parse();
  if (options.cue && !options.newt) throw Error("--cue requires --newt");
  if (options.cue && options.jam) throw Error("--cue excludes --jam");

  if (options.cue) {
    print_frame(options);
    return EXIT_SUCCESS;
  }
  const std::string source = clean_source(standard_input().read_to_end());
  if (!options.jam) return evaluate_hoon(source, options, "running Hoon");

  Heap heap;
  Noun literal;
  try {
    literal = parse_noun(heap, source);
  } catch (const Error& error) {
    return evaluate_hoon(source, options,
                         fmt::format("the input is not a literal ({}), so it", error.what()));
  }
  print_jam(literal, options);
  return EXIT_SUCCESS;
}

const Command nock{
    "nock", "Read [subject formula] on standard input, run it, and print the product in decimal",
    run_nock};
const Command eval{"eval", "Read Hoon on standard input, run it, and print its value", run_eval};

}  // namespace
}  // namespace fief
