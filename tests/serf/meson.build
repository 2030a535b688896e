test('encoding', executable('encoding_test', 'encoding_test.cpp', dependencies: test_dep), env: test_env)

serf_driver_lib = static_library('serf_driver', 'serf_process.cpp', 'trace.cpp', dependencies: common_dep)

executable(
  'replay_trace',
  'replay_trace.cpp',
  cpp_args: '-DFIEF_TRACE="@0@"'.format(meson.project_source_root() / 'tests/traces/zod-417.jam'),
  link_with: serf_driver_lib,
  dependencies: common_dep,
)

serf_test = executable(
  'serf_test',
  'kernels_test.cpp',
  'loom_test.cpp',
  'memory_test.cpp',
  'protocol_test.cpp',
  link_with: serf_driver_lib,
  dependencies: test_dep,
)

test('serf', serf_test, args: '--source-file-exclude=*kernels_test*', depends: serf_exe, env: test_env, timeout: 120)
test('serf-kernels', serf_test, args: '--source-file=*kernels_test*', depends: serf_exe, env: test_env, timeout: 900)
