test(
  'jets',
  executable('jets_test', 'atoms_test.cpp', 'registry_test.cpp', dependencies: [test_dep, jets_dep]),
  env: test_env,
)
