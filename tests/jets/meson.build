library_lib = static_library('library', 'library.cpp', dependencies: nock_dep)

test(
  'jets',
  executable(
    'jets_test',
    'atoms_test.cpp',
    'kernel_test.cpp',
    'registry_test.cpp',
    link_with: library_lib,
    dependencies: [test_dep, nock_dep],
  ),
  env: test_env,
  timeout: 300,
)

executable('known_claims', 'known_claims.cpp', link_with: library_lib, dependencies: nock_dep)
