// Under a limit on memory, what is too large fails alone, and what is not goes through.
#include "common/equal.hpp"
#include "king/client.hpp"
#include "tests/kernels/support.hpp"

namespace fief::test {
namespace {

constexpr size_t megabytes = 256;
constexpr size_t max_request_bytes = (megabytes << 20) / 16;
constexpr size_t max_cells = (megabytes << 20) / 512;

struct Cramped : Custom {
  void launch_cramped(const Words& arguments) {
    // Meson has malloc fill all that it gives, even what is only reserved.
    environment = {fmt::format("FIEF_MEMORY_MB={}", megabytes), "MALLOC_PERTURB_=0"};
    launch(arguments);
    first_serf = serf_id();
  }

  // Neither process has been replaced, and together they have never had more than the limit.
  void check_unharmed() const {
    CHECK(serf_id() == first_serf);
    const auto peak = [](pid_t id) { return process_figure(id, "status", "VmHWM:") >> 10; };
    INFO("the king's peak is ", peak(king->id()), " MiB");
    CHECK(peak(king->id()) + peak(serf_id()) < megabytes);
  }

  Noun numbers(size_t count) {
    Noun list;
    while (count > 0) list = heap.tuple(count--, list);
    return list;
  }

  std::string store(Noun value) try {
    return untyped_text(
        ask_ship(heap, pier, heap.tuple("ovum", 0, heap.tuple("store", 0), "put", "key", value)));
  } catch (const Error& error) {
    return error.what();
  }

  Heap heap;
  pid_t first_serf = 0;
};

TEST_CASE_FIXTURE(Cramped,
                  "a request within its share of memory is kept, and a larger is refused") {
  launch_cramped({"--starter", "-c", pier});
  Noun value;
  SUBCASE("an atom") {
    CHECK(store(heap.cord(std::string(8 * max_request_bytes, 'x'))) ==
          "the ship refused the request: 128.0 MiB is over its limit");
    value = heap.cord(std::string(max_request_bytes - 100, 'x'));
  }
  SUBCASE("cells") {
    CHECK(store(numbers(max_cells + 1)) == "the ship refused the request: too-many-cells");
    value = numbers(max_cells - 100);
  }
  CHECK(store(value) == "[%news %done]");
  const auto is_kept = [&] {
    return equal(ask_ship(heap, pier, heap.tuple("peek", 0, "store", "key", 0)),
                 heap.tuple("peek", 0, "noun", value));
  };
  CHECK(is_kept());
  check_unharmed();
  stop(SIGKILL);
  launch_cramped({pier});
  CHECK(is_kept());
}

TEST_CASE_FIXTURE(Cramped, "a result that is too large to send fails with %meme") {
  launch_cramped(obedient_pill());
  const std::string large = count_up(0, max_cells + 1);
  CHECK(client->ask(fmt::format("[0 %peek {}]", large)) == "[0 %peek 0]");
  CHECK(client->ask(fmt::format("[0 %peek 11 [%slog [1 0] {}] 1 7]", large)) == "[0 %peek 7]");
  // Its %crud is logged, and the state is not 9.
  CHECK(client->ask(fmt::format("[0 %ovum %$ /test %do [[[1 0] {}] 1 0] 1 9]", large)) ==
        "[0 %news %done]");
  CHECK(client->ask("[0 %peek 0 1]") == "[0 %peek 0]");
  check_unharmed();
  const Exit exit = stop();
  CHECK(contains(exit.errors + exit.output, "too large to send"));
  CHECK(contains(exit.errors + exit.output, "too large to print"));
  CHECK(contains(king_says({"log", pier}), "%meme"));
}

TEST_CASE_FIXTURE(Cramped, "a client that leaves large replies unread is dropped") {
  launch_cramped({"--starter", "-c", pier});
  REQUIRE(store(heap.cord(std::string(4 << 20, 'x'))) == "[%news %done]");
  Client idler(pier);
  std::string peeks;
  for (int count = 0; count < 100; ++count) peeks += idler.frame("[0 %peek 0 /store/key]");
  idler.socket().write(peeks);
  put("other", "1");
  check_unharmed();
  CHECK(contains(stop().errors, "of replies unread"));
}

}  // namespace
}  // namespace fief::test
