king_sources += files('clay.cpp')
