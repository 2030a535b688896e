king_deps = [common_dep, dependency('libuv')]

king_lib = static_library(
  'king',
  'drivers/terminal.cpp',
  'drivers/terminal_input.cpp',
  'drivers/terminal_keys.cpp',
  'drivers/terminal_screen.cpp',
  'drivers/terminal_text.cpp',
  'loop.cpp',
  dependencies: king_deps,
)

king_dep = declare_dependency(link_with: king_lib, dependencies: king_deps)
