# Gives a test program the Puppet fixture, and UDP peers.
puppet_dep = declare_dependency(
  link_with: [
    static_library('puppet', 'datagrams.cpp', 'puppet.cpp', dependencies: king_dep),
    king_fixture_lib,
  ],
  dependencies: [test_dep, king_dep],
)

drivers_test = executable(
  'drivers_test',
  'ames_test.cpp',
  'arvo_test.cpp',
  'clay_test.cpp',
  'lick_test.cpp',
  dependencies: puppet_dep,
)

foreach name, filter : {'drivers': '--source-file-exclude', 'drivers-arvo': '--source-file'}
  test(
    name,
    drivers_test,
    args: filter + '=*arvo_test*',
    depends: [king_exe, serf_exe],
    env: test_env,
    timeout: 900,
  )
endforeach
