kernels_deps = [test_dep, king_dep]

test(
  'kernels',
  executable(
    'kernels_test',
    'boot_test.cpp',
    'moving_test.cpp',
    'pill_test.cpp',
    link_with: king_fixture_lib,
    dependencies: kernels_deps,
  ),
  depends: [king_exe, serf_exe],
  env: test_env,
  timeout: 600,
)

# This takes many minutes, so it runs only when it is asked for: scripts/test --suite slow
test(
  'arvo',
  executable('arvo_test', 'arvo_test.cpp', link_with: king_fixture_lib, dependencies: kernels_deps),
  depends: [king_exe, serf_exe],
  env: test_env,
  suite: 'slow',
  timeout: 7200,
)
add_test_setup('quick', exclude_suites: 'slow', is_default: true)
