// The arithmetic and bit jets against GMP, on atoms around every boundary between limbs.
#include <doctest/doctest.h>

#include <new>
#include <random>

#include "common/equal.hpp"
#include "serf/jets/jet.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

struct Fixture {
  uint64_t below(uint64_t limit) { return random() % limit; }

  uint64_t any_length() {
    const uint64_t near = 64 * below(below(3) == 0 ? 14 : 4) + below(5);
    return below(3) == 0 ? below(900) : near - std::min<uint64_t>(near, 2);
  }

  // Has long runs of ones and zeros, which is what exposes a lost carry.
  mpz_class any_number() {
    mpz_class number;
    for (uint64_t left = any_length(); left > 0;) {
      const uint64_t run = 1 + below(below(2) == 0 ? left : std::min<uint64_t>(left, 3));
      number = (number << run) + (number == 0 || below(2) == 0 ? ones(run) : 0);
      left -= run;
    }
    return number;
  }

  static mpz_class ones(uint64_t count) { return (mpz_class(1) << count) - 1; }
  Noun atom(const mpz_class& number) { return from_integer(heap, number); }

  Noun call(const std::string& label, std::initializer_list<Noun> arguments) {
    const JetResult result = find_jet(label)->run(heap, arguments.begin());
    REQUIRE(result.kind == JetResult::Kind::product);
    return result.noun;
  }

  void check(const std::string& label, std::initializer_list<Noun> arguments,
             const mpz_class& expected) {
    REQUIRE_MESSAGE(equal(call(label, arguments), atom(expected)), label);
  }

  Heap heap;
  std::mt19937_64 random{1};
};

TEST_CASE_FIXTURE(Fixture, "arithmetic agrees with GMP") {
  for (int round = 0; round < 5000; ++round) {
    const mpz_class x = any_number();
    const mpz_class y = any_number();
    const Noun a = atom(x);
    const Noun b = atom(y);
    check("one/add", {a, b}, x + y);
    check("one/sub", {atom(x + y), b}, x);
    check("one/dec", {atom(x + 1)}, x);
    check("one/mul", {a, b}, x * y);
    check("one/div", {a, atom(y + 1)}, x / (y + 1));
    check("one/mod", {a, atom(y + 1)}, x % (y + 1));
    check("one/lth", {a, b}, x < y ? 0 : 1);
    check("one/two/pow", {a, Noun::direct(5)}, x * x * x * x * x);
    check("one/two/con", {a, b}, x | y);
    check("one/two/dis", {a, b}, x & y);
    check("one/two/mix", {a, b}, x ^ y);
    const mpz_class root = sqrt(x);
    REQUIRE(equal(call("one/two/sqt", {a}), heap.cell(atom(root), atom(x - root * root))));
  }
}

TEST_CASE_FIXTURE(Fixture, "bits move as GMP moves them") {
  for (int round = 0; round < 5000; ++round) {
    const mpz_class x = any_number();
    const mpz_class y = any_number();
    const Noun a = atom(x);
    const Noun b = atom(y);
    const uint64_t from = any_length();
    const uint64_t count = any_length();
    const Noun bite = heap.tuple(0, from);
    const Noun bits;
    check("one/two/lsh", {bite, a}, x << from);
    check("one/two/rsh", {bite, a}, x >> from);
    check("one/two/end", {bite, a}, x & ones(from));
    check("one/two/cut", {bits, heap.atom(from), heap.atom(count), a}, (x >> from) & ones(count));
    check("one/two/cat", {bits, a, b}, x + (y << bit_length(x)));
    check("one/two/can", {bits, heap.tuple(heap.tuple(from, a), heap.tuple(count, b), 0)},
          (x & ones(from)) + ((y & ones(count)) << from));
    check("one/two/sew", {bits, heap.atom(from), heap.atom(count), b, a},
          (x & ~(ones(count) << from)) + ((y & ones(count)) << from));
    const Noun width = heap.tuple(0, from + 1);
    check("one/two/rep", {width, call("one/two/rip", {width, a})}, x);
    const Noun bloq = heap.atom(below(9));
    const Noun reversed = call("one/two/rev", {bloq, heap.atom(from % 20), a});
    check("one/two/rev", {bloq, heap.atom(from % 20), reversed},
          x & ones(from % 20 << bloq.value()));
    const Noun encoded = call("one/two/mat", {a});
    const Noun shifted = call("one/two/lsh", {bite, encoded.tail()});
    REQUIRE(equal(call("one/two/rub", {heap.atom(from), shifted}), heap.cell(encoded.head(), a)));
  }
}

TEST_CASE_FIXTURE(Fixture, "a vast count costs nothing unless the product is vast") {
  const Noun vast = atom(mpz_class(1) << 70);
  const Noun five = Noun::direct(5);
  check("one/two/rsh", {vast, five}, 0);
  check("one/two/end", {heap.cell(vast, vast), five}, 5);
  check("one/two/lsh", {vast, {}}, 0);
  check("one/two/met", {vast, five}, 1);
  check("one/two/can", {five, heap.tuple(heap.cell(vast, five), heap.cell(vast, {}), 0)}, 5);
  CHECK_THROWS_AS(call("one/two/bex", {vast}), std::bad_alloc);
  CHECK_THROWS_AS(call("one/two/pow", {five, vast}), std::bad_alloc);
  CHECK_THROWS_AS(call("one/two/rev", {Noun::direct(3), vast, five}), std::bad_alloc);
  CHECK_THROWS_AS(call("one/two/tri/shay", {vast, five}), std::bad_alloc);
}

}  // namespace
}  // namespace fief::jets
