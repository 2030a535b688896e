http_test = executable(
  'http_test',
  'arvo_test.cpp',
  'client_test.cpp',
  'peer.cpp',
  'server_test.cpp',
  'transport_test.cpp',
  dependencies: puppet_dep,
)

foreach name, filter : {'http': '--source-file-exclude', 'http-arvo': '--source-file'}
  test(name, http_test, args: filter + '=*arvo_test*', depends: [king_exe, serf_exe], env: test_env, timeout: 900)
endforeach
