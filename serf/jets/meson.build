jets_deps = [
  common_dep,
  dependency('gmpxx'),
  dependency('libcrypto'),
  dependency('libsodium'),
  dependency('mpfr'),
]

jets_lib = static_library(
  'jets',
  'arithmetic.cpp',
  'atoms.cpp',
  'binder.cpp',
  'bits.cpp',
  'clue.cpp',
  'cold_state.cpp',
  'compiler.cpp',
  'ed25519.cpp',
  'evident.cpp',
  'floats.cpp',
  'hashes.cpp',
  'identity.cpp',
  'jet.cpp',
  'nouns.cpp',
  'plain_nock.cpp',
  'registry.cpp',
  'rounding.cpp',
  'text.cpp',
  dependencies: jets_deps,
)

jets_dep = declare_dependency(link_with: jets_lib, dependencies: jets_deps)
