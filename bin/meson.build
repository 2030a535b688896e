# The king looks for the serf beside itself, so both are built here.
king_exe = executable(
  'king',
  '../king/main.cpp',
  dependencies: [king_dep, dependency('CLI11')],
  install: true,
)
serf_exe = executable('serf', '../serf/main.cpp', dependencies: [serf_dep, dependency('CLI11')], install: true)
