subdir('jets')
subdir('nock')

serf_deps = [common_dep, jets_dep, nock_dep, dependency('boost')]

serf_sources = files(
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
)

# Each adds to serf_sources and serf_deps.
subdir('pill')
subdir('profile')

serf_lib = static_library('serf', serf_sources, dependencies: serf_deps)
serf_dep = declare_dependency(link_with: serf_lib, dependencies: serf_deps)
