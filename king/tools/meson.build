king_deps += dependency('nlohmann_json')
king_sources += files(
  'abridge.cpp',
  'clone.cpp',
  'flame_graph.cpp',
  'json.cpp',
  'log.cpp',
  'logged_event.cpp',
  'metrics.cpp',
  'profile.cpp',
  'profile_command.cpp',
  'profile_driver.cpp',
  'trace.cpp',
)
