serf_sources += files(
  'command.cpp',
  'compiler.cpp',
  'describe.cpp',
  'desk_source.cpp',
  'make.cpp',
  'revive.cpp',
)
