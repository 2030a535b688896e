// Atoms as GMP integers, for the jets whose work outweighs the copying.
#pragma once

#include <gmpxx.h>

#include "common/heap.hpp"

namespace fief::jets {

inline mpz_class to_integer(Noun atom) {
  const AtomView view(atom);
  mpz_t borrowed;
  return mpz_class(mpz_roinit_n(borrowed, view.data(), static_cast<mp_size_t>(view.size())));
}

// Drops the sign.
inline Noun from_integer(Heap& heap, const mpz_class& integer) {
  return heap.atom({mpz_limbs_read(integer.get_mpz_t()), mpz_size(integer.get_mpz_t())});
}

inline int64_t bit_length(const mpz_class& integer) {
  return integer == 0 ? 0 : static_cast<int64_t>(mpz_sizeinbase(integer.get_mpz_t(), 2));
}

}  // namespace fief::jets
