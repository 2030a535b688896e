# Gives a test program the Puppet fixture.
puppet_dep = declare_dependency(
  link_with: [
    static_library('puppet', 'puppet.cpp', '../king/fixture.cpp', dependencies: king_dep),
    serf_driver_lib,
  ],
  dependencies: [test_dep, king_dep],
)

drivers_test = executable('drivers_test', 'clay_test.cpp', dependencies: puppet_dep)
test('drivers', drivers_test, depends: [king_exe, serf_exe], env: test_env, timeout: 600)
