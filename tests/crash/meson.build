interceptor = shared_module('interceptor', 'interceptor.cpp', 'journal.cpp', include_directories: root_include)
bad_serf = executable('bad_serf', 'bad_serf.cpp', dependencies: common_dep)

crash_test = executable(
  'crash_test',
  'disk.cpp',
  'faults_test.cpp',
  'journal.cpp',
  'kill_test.cpp',
  'power_test.cpp',
  'store.cpp',
  link_with: [king_fixture_lib, serf_driver_lib],
  dependencies: [test_dep, king_dep],
)

foreach name : ['power', 'kill', 'faults']
  test(
    name,
    crash_test,
    args: '--source-file=*' + name + '_test*',
    depends: [king_exe, serf_exe, interceptor, bad_serf],
    env: test_env,
    timeout: 1800,
  )
endforeach
