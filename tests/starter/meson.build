test(
  'starter',
  executable('starter_test', 'starter_test.cpp', link_with: serf_driver_lib, dependencies: test_dep),
  env: test_env,
  timeout: 120,
)
