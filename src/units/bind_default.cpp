// The bindings that read learn/.
#include "bind_columns.cpp"
#include "bind_family.cpp"
#include "bind_learn.cpp"
#include "bind_settings.cpp"
#include "bind_tests.cpp"
