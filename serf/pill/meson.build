serf_sources += files(
  'commands.cpp',
  'compiler.cpp',
  'describe.cpp',
  'desk_source.cpp',
  'make.cpp',
  'revive.cpp',
)
