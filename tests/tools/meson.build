tools_test = executable(
  'tools_test',
  'clone_test.cpp',
  'examples_test.cpp',
  'log_test.cpp',
  'service_test.cpp',
  'watching_test.cpp',
  link_with: king_fixture_lib,
  dependencies: [test_dep, king_dep],
)
tools_options = {'depends': [king_exe, serf_exe, manual_page], 'env': test_env, 'timeout': 900}
test('tools', tools_test, args: '--source-file-exclude=*examples_test*', kwargs: tools_options)
test('examples', tools_test, args: '--source-file=*examples_test*', kwargs: tools_options)

test('sampling', executable('sampling_test', 'sampling_test.cpp', dependencies: [test_dep, serf_dep]), timeout: 300)
