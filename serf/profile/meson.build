serf_sources += files(
  'arm_names.cpp',
  'call_tree.cpp',
  'profiler.cpp',
  'recorder.cpp',
  'source_arms.cpp',
  'ticker.cpp',
)
