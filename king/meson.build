king_deps = [common_dep, dependency('libuv')]

king_lib = static_library(
  'king',
  'loop.cpp',
  dependencies: king_deps,
)

king_dep = declare_dependency(link_with: king_lib, dependencies: king_deps)
