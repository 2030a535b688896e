// For the two jets that work on 256-bit vectors, which not every x86-64 has.
#pragma once

// The attributes of a function that may be called only if `has_wide_vectors`. It takes in all that
// it calls. Elsewhere, the compiler makes do with narrower vectors.
#ifdef __x86_64__
#define FIEF_WIDE_VECTORS gnu::target("avx2"), gnu::flatten
#else
#define FIEF_WIDE_VECTORS gnu::flatten
#endif

namespace fief::jets {

inline bool has_wide_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2");
#else
  return true;
#endif
}

}  // namespace fief::jets
