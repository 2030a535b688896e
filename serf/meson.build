subdir('jets')
subdir('nock')

serf_deps = [common_dep, jets_dep, nock_dep, dependency('boost')]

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
