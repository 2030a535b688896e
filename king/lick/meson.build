king_sources += files('lick.cpp')
