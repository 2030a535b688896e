common_deps = [dependency('fmt'), dependency('gmp'), dependency('libxxhash'), dependency('threads')]

common_lib = static_library(
  'common',
  'aura.cpp',
  'collector.cpp',
  'equal.cpp',
  'file.cpp',
  'formula.cpp',
  'heap.cpp',
  'jam.cpp',
  'mug.cpp',
  'newt.cpp',
  'noun.cpp',
  'noun_numbering.cpp',
  'noun_text.cpp',
  'pill.cpp',
  'printable.cpp',
  'region.cpp',
  'tank.cpp',
  include_directories: root_include,
  dependencies: common_deps,
)

# Parsing a command line takes no time, but optimizing CLI11 takes a lot.
command_lib = static_library(
  'command',
  'command.cpp',
  include_directories: root_include,
  dependencies: [common_deps, dependency('CLI11')],
  override_options: ['optimization=1'],
)

common_dep = declare_dependency(
  link_with: [common_lib, command_lib],
  include_directories: root_include,
  dependencies: common_deps,
)
