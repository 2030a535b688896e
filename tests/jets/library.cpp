#include "tests/jets/library.hpp"

#include <algorithm>
#include <map>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"

namespace fief::test {
namespace {

Noun product(const NockResult& result) {
  if (!result.ok()) throw Error("the library's Nock failed with " + untyped_text(result.mote));
  return result.noun;
}

// Hoon for a core with this label: the names below its layer, innermost first.
std::string source_for(std::string_view label) {
  static const std::map<std::string, std::string, std::less<>> respelled = {
      {"sha1", "sha-1l"},
      {"leer", "to-wain:format"},
      {"coed", "crypto"},
      {"cofl", "fl"},
      {"drg", "^drg"},
      {"aes", "aes:crypto"},
      {"blake", "blake:crypto"},
      {"kecc", "keccak:crypto"},
      {"k224", "keccak-224"},
      {"k256", "keccak-256"},
      {"k384", "keccak-384"},
      {"k512", "keccak-512"},
      {"ripemd", "ripemd:crypto"},
      {"ripemd160", "ripemd-160"},
      {"scr", "scr:crypto"},
      {"secp", "secp:crypto"},
      {"reco", "ecdsa-raw-recover"},
      {"sosi", "sign"},
      {"sove", "verify"},
      {"loss", "loss:differ"},
      {"json", "json:html"},
      {"lune", "lune:unix:userlib"},
      {"make", "make-k"},
      {"mimes", "mimes:html"},
  };
  // These do not follow from their labels.
  static const std::pair<std::string_view, const char*> by_ending[] = {
      {"secp256k1/sign", "ecdsa-raw-sign:secp256k1:secp:crypto"},
      {"stir/fun", "(star next)"},
      {"argon/argon2", "(argon2:argon2:crypto 32 %u 0x13 2 64 1 0^0 0^0)"},
      {"blake3/hash", "blake3:blake:crypto"},
      {"blake3-impl/compress", "compress:blake3:blake:crypto"},
      {"blake3/chunk-output", "chunk-output:blake3:blake:crypto"},
      {"checksum/crc/crc32", "crc32:crc:checksum"},
      {"chacha/crypt", "chacha:crypto"},
      {"chacha/xchacha", "xchacha:chacha:crypto"},
  };
  for (const auto& [ending, source] : by_ending) {
    if (label.ends_with(ending)) return source;
  }
  for (const std::string_view layer : {"one/", "two/", "tri/", "qua/", "pen/", "hex/", "lull/",
                                       "non/", "bytestream-v0/", "zlib-v0/"}) {
    if (label.starts_with(layer)) label.remove_prefix(layer.size());
  }
  std::string source;
  while (!label.empty()) {
    const std::string_view name = label.substr(0, label.find('/'));
    label.remove_prefix(std::min(name.size() + 1, label.size()));
    const auto other = respelled.find(name);
    if (!source.empty()) source.insert(0, ":");
    source.insert(0, other != respelled.end() ? other->second : name);
  }
  return source;
}

Identity identity_of(Identifier& identifier, const Registration& core) {
  return identifier.identify(
      core, core.parent != nullptr ? identity_of(identifier, *core.parent) : Identity{});
}

}  // namespace

Identity claim_of(const Registration& core) {
  Identifier identifier;
  return identify_claim(identity_of(identifier, core), core.claimed->label);
}

Library::Library(const std::filesystem::path& pill, Registry::Options options)
    : registry(heap, options) {
  const Noun contents = cue(heap, read_file(pill));
  if (contents.is_cell() && contents.head().is("ivory"_tas)) {
    const Noun kernel = product(machine.nock(contents.tail(), parse_noun(heap, "[2 [0 3] 0 2]")));
    wish_ = product(machine.pull(slot(kernel, 7).value(), 10));
    ride_ = evaluate("ride");
    return;
  }
  // [%pill name [loop bootstrap compiler-formula hoon-source ...] ...]
  const std::optional<Noun> source = slot(contents, 238);
  const std::optional<std::string> text = source ? to_text(*source) : std::nullopt;
  if (!text) throw Error(pill.string() + " is neither an ivory pill nor a brass one");
  ride_ = product(machine.nock({}, slot(contents, 118).value()));
  rebuild(*text);
}

Noun Library::compile(std::string_view hoon) {
  return product(machine.slam(*ride_, heap.tuple(*type_, hoon)));
}

void Library::adopt(std::string_view hoon) {
  const Noun compiled = compile(hoon);
  type_ = compiled.head();
  subject_ = product(machine.nock(*subject_, compiled.tail()));
  machine.commit();
}

void Library::rebuild(std::string_view hoon_source) {
  wish_ = Noun{};
  type_ = "noun"_tas;
  subject_ = Noun{};
  adopt(hoon_source);
  ride_ = *subject_;
}

void Library::add_zuse(const std::filesystem::path& folder) {
  adopt("+>");
  adopt(read_file(folder / "sys/arvo.hoon"));
  adopt("..part");
  adopt(read_file(folder / "sys/lull.hoon"));
  adopt(read_file(folder / "sys/zuse.hoon"));
  // The last core of this library is +mice, in the kernels that have it.
  const std::string pill = read_file(folder / "lib/pill.hoon");
  if (const size_t at = pill.find("~%  %non "); at != std::string::npos) adopt(pill.substr(at));
}

Noun Library::evaluate(std::string_view hoon) {
  if (wish_->is_cell()) return product(machine.slam(*wish_, heap.cord(hoon)));
  const Noun formula = compile(hoon).tail();
  return product(machine.nock(*subject_, formula));
}

Noun Library::example(const Jet& jet) {
  // Its parent exists only while +nest runs, and only the batteries matter to a cache.
  if (jet.kind == JetKind::nest_cache) {
    const Noun nest = evaluate("nest:ut");
    for (const Registration* dext : registry.all()) {
      if (dext->claimed != &jet || dext->parent->parent != registry.find(nest)) continue;
      return heap.tuple(dext->battery, dext->parent->battery, 0, nest);
    }
    return {};
  }
  try {
    const Noun core = evaluate(source_for(jet.label));
    const Registration* registration = registry.find(core);
    return registration != nullptr && registration->claimed == &jet ? core : Noun{};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace fief::test
