king_sources += files('ames.cpp')
