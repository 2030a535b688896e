subdir('jets')
subdir('nock')

serf_deps = [common_dep, jets_dep, dependency('boost'), dependency('CLI11')]

serf_lib = static_library(
  'serf',
  'census.cpp',
  'engine.cpp',
  'evaluate.cpp',
  'kernel.cpp',
  'king_link.cpp',
  'loom.cpp',
  'loom_format.cpp',
  'mass.cpp',
  'signals.cpp',
  'state.cpp',
  'worker.cpp',
  dependencies: serf_deps,
)

serf_dep = declare_dependency(link_with: serf_lib, dependencies: serf_deps)

if is_variable('nock_dep')
  serf_exe = executable('serf', 'main.cpp', dependencies: [serf_dep, nock_dep], install: true)
endif
