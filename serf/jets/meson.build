jets_deps = [
  common_dep,
  dependency('gmpxx'),
  dependency('libcrypto'),
  dependency('libsecp256k1'),
  dependency('libsodium'),
  dependency('mpfr'),
]

jets_lib = static_library(
  'jets',
  'aes.cpp',
  'arithmetic.cpp',
  'atoms.cpp',
  'binder.cpp',
  'bits.cpp',
  'chacha.cpp',
  'clue.cpp',
  'cold_state.cpp',
  'compiler.cpp',
  'diff.cpp',
  'digests.cpp',
  'ed25519.cpp',
  'evident.cpp',
  'floats.cpp',
  'hashes.cpp',
  'identity.cpp',
  'jet.cpp',
  'json.cpp',
  'nouns.cpp',
  'plain_nock.cpp',
  'registry.cpp',
  'rounding.cpp',
  'secp256k1.cpp',
  'text.cpp',
  dependencies: jets_deps,
)

jets_dep = declare_dependency(link_with: jets_lib, dependencies: jets_deps)
