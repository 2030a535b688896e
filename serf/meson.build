subdir('jets')
subdir('nock')

serf_deps = [common_dep, jets_dep, nock_dep, dependency('boost'), dependency('libseccomp')]

serf_sources = files(
  'compaction.cpp',
  'describe.cpp',
  'engine.cpp',
  'evaluate.cpp',
  'jam_file.cpp',
  'kernel.cpp',
  'king_link.cpp',
  'loom.cpp',
  'loom_format.cpp',
  'loom_mapping.cpp',
  'loom_writer.cpp',
  'mapped_file.cpp',
  'mass.cpp',
  'memory_keeper.cpp',
  'reply_limit.cpp',
  'sandbox.cpp',
  'scratch.cpp',
  'signals.cpp',
  'state.cpp',
  'worker.cpp',
)

# Each adds to serf_sources and serf_deps.
subdir('pill')
subdir('profile')

serf_lib = static_library('serf', serf_sources, dependencies: serf_deps)
serf_dep = declare_dependency(link_with: serf_lib, dependencies: serf_deps)
