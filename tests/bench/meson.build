executable('socket_load', 'socket_load.cpp', dependencies: common_dep)
