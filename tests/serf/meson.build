test('encoding', executable('encoding_test', 'encoding_test.cpp', dependencies: test_dep), env: test_env)
