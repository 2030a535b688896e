king_sources += files(
  'client.cpp',
  'curl.cpp',
  'download.cpp',
  'fetch.cpp',
  'logins.cpp',
  'message.cpp',
  'nouns.cpp',
  'pages.cpp',
  'ports.cpp',
  'server.cpp',
  'transfers.cpp',
  'transport/connection.cpp',
  'transport/listener.cpp',
  'transport/owner_check.cpp',
  'transport/server.cpp',
  'transport/syntax.cpp',
  'transport/tls.cpp',
)
king_deps += [
  dependency('boost'),
  dependency('openssl'),
  # Only its header: curl.cpp loads the library.
  dependency('libcurl').partial_dependency(compile_args: true, includes: true),
]
