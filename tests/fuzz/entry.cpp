// What libFuzzer calls. It is compiled once for each FIEF_FUZZ_TARGET.
#include <cstdlib>

#include "common/file.hpp"
#include "tests/fuzz/target.hpp"

// Writes the seeds into the folder that FIEF_FUZZ_CORPUS names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* corpus = std::getenv("FIEF_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  size_t count = 0;
  for (const std::string& seed : fief::fuzz::FIEF_FUZZ_TARGET.seeds()) {
    fief::write_file_durably(std::string(corpus) + "/seed-" + std::to_string(++count), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  fief::fuzz::FIEF_FUZZ_TARGET.run({bytes, size});
  return 0;
}
