king_deps = [common_dep, dependency('libuv')]

# The compiler does not see what the assembler includes. Reading the pill here has Meson run again
# when it changes, and its hash then changes the compile command.
fs = import('fs')
starter_pill = meson.project_source_root() / 'pills' / 'starter.pill'
fs.read(starter_pill, encoding: 'latin-1')
starter_lib = static_library(
  'starter',
  'starter_pill.cpp',
  cpp_args: [
    '-DFIEF_STARTER_PILL="@0@"'.format(starter_pill),
    '-DFIEF_STARTER_PILL_HASH=' + fs.hash(starter_pill, 'sha256'),
  ],
  include_directories: root_include,
)

king_sources = files(
  'base.cpp',
  'boot.cpp',
  'client.cpp',
  'committer.cpp',
  'daemon.cpp',
  'drivers/alarm.cpp',
  'drivers/control.cpp',
  'drivers/control_connection.cpp',
  'drivers/system.cpp',
  'drivers/terminal.cpp',
  'drivers/terminal_input.cpp',
  'drivers/terminal_keys.cpp',
  'drivers/terminal_screen.cpp',
  'event_log.cpp',
  'history.cpp',
  'jets_command.cpp',
  'king.cpp',
  'loop.cpp',
  'pier.cpp',
  'process_usage.cpp',
  'replay.cpp',
  'replica.cpp',
  'run.cpp',
  'run_options.cpp',
  'segment.cpp',
  'send.cpp',
  'serf_link.cpp',
  'serf_process.cpp',
  'sizes.cpp',
  'socket_file.cpp',
  'work_queue.cpp',
)

# Each adds to king_sources and king_deps.
subdir('ames')
subdir('clay')
subdir('dojo')
subdir('http')
subdir('lick')
subdir('tools')
subdir('upkeep')
subdir('vere')

king_lib = static_library('king', king_sources, dependencies: king_deps)
king_dep = declare_dependency(link_with: [king_lib, starter_lib], dependencies: king_deps)
