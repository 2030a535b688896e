test(
  'common',
  executable(
    'common_test',
    'extreme_test.cpp',
    'file_test.cpp',
    'heap_test.cpp',
    'printing_test.cpp',
    dependencies: test_dep,
  ),
  env: test_env,
  timeout: 120,
)
