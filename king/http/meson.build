king_sources += files('client.cpp', 'dojo.cpp', 'download.cpp', 'server.cpp')
