#include "common/aura.hpp"

#include <array>

#include "common/digits.hpp"
#include "common/mug.hpp"

namespace fief {
namespace {

constexpr size_t syllable_size = 3;

constexpr std::string_view prefixes =
    "dozmarbinwansamlitsighidfidlissogdirwacsabwissib"
    "rigsoldopmodfoglidhopdardorlorhodfolrintogsilmir"
    "holpaslacrovlivdalsatlibtabhanticpidtorbolfosdot"
    "losdilforpilramtirwintadbicdifrocwidbisdasmidlop"
    "rilnardapmolsanlocnovsitnidtipsicropwitnatpanmin"
    "ritpodmottamtolsavposnapnopsomfinfonbanmorworsip"
    "ronnorbotwicsocwatdolmagpicdavbidbaltimtasmallig"
    "sivtagpadsaldivdactansidfabtarmonranniswolmispal"
    "lasdismaprabtobrollatlonnodnavfignomnibpagsopral"
    "bilhaddocridmocpacravripfaltodtiltinhapmicfanpat"
    "taclabmogsimsonpinlomrictapfirhasbosbatpochactid"
    "havsaplindibhosdabbitbarracparloddosbortochilmac"
    "tomdigfilfasmithobharmighinradmashalraglagfadtop"
    "mophabnilnosmilfopfamdatnoldinhatnacrisfotribhoc"
    "nimlarfitwalrapsarnalmoslandondanladdovrivbacpol"
    "laptalpitnambonrostonfodponsovnocsorlavmatmipfip";

constexpr std::string_view suffixes =
    "zodnecbudwessevpersutletfulpensytdurwepserwylsun"
    "rypsyxdyrnuphebpeglupdepdysputlughecryttyvsydnex"
    "lunmeplutseppesdelsulpedtemledtulmetwenbynhexfeb"
    "pyldulhetmevruttylwydtepbesdexsefwycburderneppur"
    "rysrebdennutsubpetrulsynregtydsupsemwynrecmegnet"
    "secmulnymtevwebsummutnyxrextebfushepbenmuswyxsym"
    "selrucdecwexsyrwetdylmynmesdetbetbeltuxtugmyrpel"
    "syptermebsetdutdegtexsurfeltudnuxruxrenwytnubmed"
    "lytdusnebrumtynseglyxpunresredfunrevrefmectedrus"
    "bexlebduxrynnumpyxrygryxfeptyrtustyclegnemfermer"
    "tenlusnussyltecmexpubrymtucfyllepdebbermughuttun"
    "bylsudpemdevlurdefbusbeprunmelpexdytbyttyplevmyl"
    "wedducfurfexnulluclennerlexrupnedlecrydlydfenwel"
    "nydhusrelrudneshesfetdesretdunlernyrsebhulryllud"
    "remlysfynwerrycsugnysnyllyndyndemluxfedsedbecmun"
    "lyrtesmudnytbyrsenwegfyrmurtelreptegpecnelnevfes";

constexpr std::string_view syllable(std::string_view table, char byte) {
  return {&table[syllable_size * static_cast<uint8_t>(byte)], syllable_size};
}

constexpr size_t spelling_count = 26 * 26 * 26;

// Text that is not three lower-case letters shares a number with some that is.
constexpr size_t spelling_number(std::string_view text) {
  size_t number = 0;
  for (const char letter : text) number = 26 * number + static_cast<uint8_t>(letter);
  return number % spelling_count;
}

// No syllable is both a prefix and a suffix.
constexpr auto bytes_by_spelling = [] {
  std::array<char, spelling_count> bytes{};
  for (int byte = 0; byte < 256; ++byte) {
    for (const std::string_view table : {prefixes, suffixes}) {
      bytes[spelling_number(syllable(table, static_cast<char>(byte)))] = static_cast<char>(byte);
    }
  }
  return bytes;
}();

// What comes between the pair of syllables that ends at this byte, and the pair above it.
std::string_view separator(size_t byte_count) { return byte_count % 8 == 0 ? "--" : "-"; }

std::string grouped_digits(uint64_t value, int base, size_t group) {
  char room[20];
  const std::string_view digits(room, std::to_chars(room, std::end(room), value, base).ptr);
  std::string text(dotted_size(digits, group), '\0');
  write_dotted(digits, group, text.data());
  return text;
}

// The scrambler is a four-round Feistel cipher whose halves count in two radixes.
constexpr uint64_t narrow = 0xffff;
constexpr uint64_t wide = 0x10000;
constexpr std::array<uint32_t, 4> round_keys{0xb76d5eed, 0xee281300, 0x85bcae01, 0x4b387af7};

uint64_t radix(size_t round) { return round % 2 == 0 ? narrow : wide; }

uint64_t round_hash(size_t round, uint64_t half) {
  const std::array bytes{static_cast<char>(half), static_cast<char>(half >> 8)};
  return murmur3(round_keys[round], {bytes.data(), bytes.size()}) % radix(round);
}

uint64_t encipher(uint64_t value) {
  uint64_t left = value % narrow;
  uint64_t right = value / narrow;
  for (size_t round = 0; round < round_keys.size(); ++round) {
    left = (left + round_hash(round, right)) % radix(round);
    std::swap(left, right);
  }
  return right == narrow ? narrow * right + left : narrow * left + right;
}

uint64_t decipher(uint64_t value) {
  uint64_t left = value / narrow;
  uint64_t right = value % narrow;
  if (left == narrow) std::swap(left, right);
  for (size_t round = round_keys.size(); round-- > 0;) {
    right = (right + radix(round) - round_hash(round, left)) % radix(round);
    std::swap(left, right);
  }
  return narrow * right + left;
}

// Only the low 32 bits change, and only if they name a planet.
uint64_t permute_planet(uint64_t ship, uint64_t (*cipher)(uint64_t)) {
  const uint64_t low = ship & 0xffffffff;
  return low < wide ? ship : ship - low + wide + cipher(low - wide);
}

constexpr Date unix_epoch = Date{0x8000000cce9e0d80} << 64;
constexpr Date time_ticks_per_second = Time::period::den;

}  // namespace

std::string format_ud(uint64_t value) { return grouped_digits(value, 10, 3); }

std::string format_uv(uint64_t value) { return "0v" + grouped_digits(value, 32, 5); }

uint64_t scramble_ship(uint64_t ship) { return permute_planet(ship, encipher); }

uint64_t unscramble_ship(uint64_t scrambled) { return permute_planet(scrambled, decipher); }

std::string format_ship(Noun ship) {
  std::string bytes(AtomView(ship).bytes());
  if (const auto small = to_u64(ship)) {
    if (*small < 256) return "~" + std::string(syllable(suffixes, static_cast<char>(*small)));
    const uint64_t scrambled = scramble_ship(*small);
    bytes.assign(reinterpret_cast<const char*>(&scrambled), (std::bit_width(scrambled) + 7) / 8);
  }
  if (bytes.size() % 2 != 0) bytes += '\0';
  std::string name = "~";
  for (size_t end = bytes.size(); end != 0; end -= 2) {
    if (end != bytes.size()) name += separator(end);
    name += syllable(prefixes, bytes[end - 1]);
    name += syllable(suffixes, bytes[end - 2]);
  }
  return name;
}

std::optional<Noun> parse_ship(Heap& heap, std::string_view name) {
  if (name.starts_with('~')) name.remove_prefix(1);
  const bool is_galaxy = name.size() == syllable_size;
  std::string bytes;
  while (!name.empty()) {
    const bool is_suffix = bytes.size() % 2 == 0;
    if (is_suffix && !bytes.empty()) {
      if (!name.ends_with(separator(bytes.size()))) return std::nullopt;
      name.remove_suffix(separator(bytes.size()).size());
    }
    if (name.size() < syllable_size) return std::nullopt;
    const std::string_view text(name.end() - syllable_size, syllable_size);
    bytes += bytes_by_spelling[spelling_number(text)];
    if (text != syllable(is_suffix ? suffixes : prefixes, bytes.back())) return std::nullopt;
    name.remove_suffix(syllable_size);
  }
  if (!is_galaxy && (bytes.empty() || bytes.size() % 2 != 0)) return std::nullopt;
  const Noun ship = heap.cord(bytes);
  // A name has no leading ~dozzod, and a galaxy's has no prefix.
  if (!is_galaxy && AtomView(ship).bytes().size() < std::max<size_t>(2, bytes.size() - 1)) {
    return std::nullopt;
  }
  const std::optional<uint64_t> small = to_u64(ship);
  return small ? heap.atom(unscramble_ship(*small)) : ship;
}

Date to_date(Time time) {
  const auto since_epoch = static_cast<Date>(std::max(time, Time{}).time_since_epoch().count());
  return unix_epoch + (since_epoch << 16) / time_ticks_per_second * date_tick;
}

Time to_time(Date date) {
  if (date <= unix_epoch) return {};
  if (date >= to_date(Time::max())) return Time::max();
  // Up to a whole tick first, so that `to_date` of the result is not before `date`.
  const Date ticks = (date - unix_epoch + date_tick - 1) / date_tick;
  const Date since_epoch = (ticks * time_ticks_per_second + 0xffff) >> 16;
  return Time{Time::duration{static_cast<Time::rep>(since_epoch)}};
}

Noun date_atom(Heap& heap, Date date) {
  return heap.atom(std::bit_cast<std::array<uint64_t, 2>>(date));
}

std::optional<Date> to_date(Noun noun) {
  if (noun.is_cell()) return std::nullopt;
  const AtomView view(noun);
  if (view.size() > 2) return std::nullopt;
  Date date = 0;
  for (size_t i = 0; i < view.size(); ++i) date |= Date{view.data()[i]} << (64 * i);
  return date;
}

}  // namespace fief
