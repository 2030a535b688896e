test('terminal', executable('terminal_test', 'terminal_test.cpp', dependencies: [test_dep, king_dep]), env: test_env)

test(
  'terminal-session',
  executable('session_test', 'session_test.cpp', link_with: serf_driver_lib, dependencies: [test_dep, king_dep]),
  env: test_env,
  timeout: 600,
)
