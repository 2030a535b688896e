king_sources += files()
