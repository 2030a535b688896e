test(
  'nock',
  executable(
    'nock_test',
    'generated_test.cpp',
    'generator.cpp',
    'library.cpp',
    'lowering_test.cpp',
    'machine_test.cpp',
    'reference.cpp',
    'vectors_test.cpp',
    dependencies: [test_dep, nock_dep],
  ),
  env: test_env,
  timeout: 300,
)
