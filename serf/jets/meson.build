jets_deps = [common_dep]

jets_lib = static_library(
  'jets',
  'arithmetic.cpp',
  'atoms.cpp',
  'bits.cpp',
  'clue.cpp',
  'cold_state.cpp',
  'compiler.cpp',
  'evident.cpp',
  'jet.cpp',
  'nouns.cpp',
  'registry.cpp',
  dependencies: jets_deps,
)

jets_dep = declare_dependency(link_with: jets_lib, dependencies: jets_deps)
