fuzz_deps = [king_dep, serf_dep]
fuzz_lib = static_library(
  'fuzz_targets',
  'control.cpp',
  'encodings.cpp',
  'log.cpp',
  'loom.cpp',
  'nock.cpp',
  '../nock/generator.cpp',
  '../nock/library.cpp',
  '../nock/reference.cpp',
  cpp_args: '-DDOCTEST_CONFIG_DISABLE',
  dependencies: fuzz_deps,
)

# scripts/fuzz sets up a build with this flag.
if '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
  foreach name : ['control', 'cue', 'log', 'loom', 'newt', 'nock', 'text']
    executable(
      name,
      'entry.cpp',
      cpp_args: '-DFIEF_FUZZ_TARGET=' + name + '_target',
      link_args: '-fsanitize=fuzzer',
      link_with: fuzz_lib,
      dependencies: fuzz_deps,
    )
  endforeach
else
  fuzz_test = executable(
    'fuzz_test',
    'entry.cpp',
    'fuzz_test.cpp',
    cpp_args: '-DFIEF_FUZZ_TARGET=cue_target',
    link_with: fuzz_lib,
    dependencies: [test_dep, fuzz_deps],
  )
  test('fuzz', fuzz_test, env: test_env, timeout: 300)
endif
