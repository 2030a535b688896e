test('terminal', executable('terminal_test', 'terminal_test.cpp', dependencies: [test_dep, king_dep]), env: test_env)
