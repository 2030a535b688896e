king_sources += files('dojo.cpp', 'session.cpp')
