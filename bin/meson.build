# The king looks for the serf beside itself, so both are built here. Nothing refers to a command,
# so the libraries are linked whole.
king_exe = executable('king', '../king/main.cpp', link_whole: king_lib, dependencies: king_dep, install: true)
serf_exe = executable('serf', '../serf/main.cpp', link_whole: serf_lib, dependencies: serf_dep, install: true)
