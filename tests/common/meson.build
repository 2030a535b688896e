test('printing', executable('printing_test', 'printing_test.cpp', dependencies: test_dep), env: test_env)
