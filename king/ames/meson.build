king_sources += files('ames.cpp', 'packet.cpp', 'router.cpp', 'scry_server.cpp', 'udp_socket.cpp')
