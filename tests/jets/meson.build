library_lib = static_library('library', 'library.cpp', dependencies: nock_dep)

test(
  'jets',
  executable(
    'jets_test',
    'atoms_test.cpp',
    'kernel_test.cpp',
    'properties.cpp',
    'registry_test.cpp',
    'ship_test.cpp',
    link_with: [library_lib, king_fixture_lib],
    dependencies: [test_dep, nock_dep, king_dep],
  ),
  depends: [king_exe, serf_exe],
  env: test_env,
  timeout: 600,
)

executable('known_claims', 'known_claims.cpp', link_with: library_lib, dependencies: nock_dep)
