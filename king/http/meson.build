king_sources += files(
  'client.cpp',
  'dojo.cpp',
  'dojo_session.cpp',
  'download.cpp',
  'logins.cpp',
  'message.cpp',
  'nouns.cpp',
  'pages.cpp',
  'ports.cpp',
  'server.cpp',
  'transport/connection.cpp',
  'transport/listener.cpp',
  'transport/server.cpp',
  'transport/syntax.cpp',
  'transport/tls.cpp',
)
king_deps += [dependency('boost'), dependency('openssl')]
