king_fixture_lib = static_library(
  'king_fixture',
  'fixture.cpp',
  link_with: serf_driver_lib,
  dependencies: [common_dep, king_dep],
)

king_test = executable(
  'king_test',
  'grow_test.cpp',
  'limits_test.cpp',
  'peers_test.cpp',
  'recovery_test.cpp',
  'running_test.cpp',
  'upkeep_test.cpp',
  link_with: king_fixture_lib,
  dependencies: [test_dep, king_dep],
)

test('king', king_test, depends: [king_exe, serf_exe], env: test_env, timeout: 600)
